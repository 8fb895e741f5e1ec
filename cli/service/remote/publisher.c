/* The database, not the broker, knows which tasks are unfinished. So whenever the broker may have
 * forgotten something, every entry is offered again, and it takes those that it does not hold. */
#include <stdlib.h>

#include "cli/service/remote/dispatcher.h"

#define AUDIT_SECONDS 1.0

typedef struct {
    dispatcher *dispatcher;
    bool ready;        /* the stream and its consumer are known to exist */
    int64_t published; /* the number of the last task offered */
    uint64_t reconnects;
    double audited;
    int64_t suspect; /* the task that seemed forgotten at the last audit, or 0 */
} publisher;

/* An existing stream is left as it is, so an operator may give it replicas. */
static natsStatus declare_stream(const broker *b) {
    short_path entries = path_of("%s" BROKER_ENTRIES "*", b->queue);
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = b->queue;
    stream.Subjects = (const char *[]){entries.text};
    stream.SubjectsLen = 1;
    stream.Retention = js_WorkQueuePolicy;
    stream.Storage = js_FileStorage;
    jsErrCode code = 0;
    natsStatus s = js_AddStream(NULL, b->jetstream, &stream, NULL, &code);
    return code == JSStreamNameExistErr ? NATS_OK : s;
}

static bool declare(publisher *p, problem *why) {
    const broker *b = &p->dispatcher->broker;
    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = BROKER_CONSUMER;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = (int64_t)(1e9 * p->dispatcher->redeliver_after);
    natsStatus s = declare_stream(b);
    s = s ? s : js_AddConsumer(NULL, b->jetstream, b->queue, &consumer, NULL, NULL);
    if (s == NATS_NO_RESPONDERS)
        return fail(why, PROBLEM_INTERNAL,
                    "the broker has no JetStream: start it with --jetstream");
    p->ready = s == NATS_OK;
    p->published = 0;
    return p->ready || fail_nats(why, s, "cannot set up the work queue");
}

static bool offer(const broker *b, json_t *entry, problem *why) {
    int size;
    char *bytes = broker_pack(&(message){.head = entry}, &size);
    if (!bytes)
        return fail_memory(why);
    short_path subject = path_of("%s" BROKER_ENTRIES "%s-%lld", b->queue, cli_text(entry, "job"),
                                 cli_number(entry, "number"));
    jsPubOptions options;
    jsPubOptions_Init(&options);
    options.ExpectNoMessage = true;
    jsErrCode code = 0;
    natsStatus s = js_Publish(NULL, b->jetstream, subject.text, bytes, size, &options, &code);
    free(bytes);
    return s == NATS_OK || code == JSStreamWrongLastSequenceErr ||
           fail_nats(why, s, "cannot add to the work queue");
}

static bool offer_new(publisher *p, problem *why) {
    for (size_t count = 1; count > 0;) {
        json_t *entries = task_list_unfinished(p->dispatcher->store, p->published, why);
        bool ok = entries != NULL;
        count = json_array_size(entries);
        for (size_t i = 0; ok && i < count; i++) {
            ok = !stopping() && offer(&p->dispatcher->broker, json_array_get(entries, i), why);
            p->published = cli_number(json_array_get(entries, i), "number");
        }
        json_decref(entries);
        if (!ok)
            return false;
    }
    return true;
}

/* A result is stored before its entry is acknowledged. So if the workers have nothing to do while
 * a task that was offered is unfinished, its entry is lost, or the consumer has passed it by. The
 * broker's counts lag a little, so it takes two audits in a row to be sure. */
static bool audit(publisher *p, problem *why) {
    const broker *b = &p->dispatcher->broker;
    if (steady_seconds() < p->audited + AUDIT_SECONDS)
        return true;
    p->audited = steady_seconds();
    jsConsumerInfo *info = NULL;
    natsStatus s = js_GetConsumerInfo(&info, b->jetstream, b->queue, BROKER_CONSUMER, NULL, NULL);
    if (s != NATS_OK)
        return fail_nats(why, s, "cannot see the work queue");
    bool idle = info->NumAckPending == 0 && (info->NumPending == 0 || info->NumWaiting > 0);
    jsConsumerInfo_Destroy(info);
    json_t *oldest =
        idle ? db_first(task_list_unfinished(p->dispatcher->store, 0, why), why) : NULL;
    int64_t number = cli_number(oldest, "number");
    json_decref(oldest);
    bool lost = number && number == p->suspect;
    p->suspect = lost || number > p->published ? 0 : number;
    if (!lost)
        return true;
    js_DeleteConsumer(b->jetstream, b->queue, BROKER_CONSUMER, NULL, NULL);
    js_PurgeStream(b->jetstream, b->queue, NULL, NULL);
    return fail(why, PROBLEM_INTERNAL, "the broker has lost entries; making the work queue anew");
}

static bool has_reconnected(publisher *p) {
    natsStatistics *statistics = NULL;
    uint64_t before = p->reconnects;
    if (natsStatistics_Create(&statistics) == NATS_OK &&
        natsConnection_GetStats(p->dispatcher->broker.connection, statistics) == NATS_OK)
        natsStatistics_GetCounts(statistics, NULL, NULL, NULL, NULL, &p->reconnects);
    natsStatistics_Destroy(statistics);
    return p->reconnects != before;
}

void *publish_tasks(void *d) {
    publisher p = {.dispatcher = d};
    event *queued = &p.dispatcher->store->queued;
    problem why = {0}, last = {0};
    while (!stopping()) {
        uint64_t seen = event_count(queued);
        if (has_reconnected(&p))
            p.ready = false;
        bool connected = broker_connected(&p.dispatcher->broker) ||
                         fail(&why, PROBLEM_INTERNAL, "no broker: jobs wait until it is there");
        if (connected && (p.ready || declare(&p, &why)) && offer_new(&p, &why) && audit(&p, &why)) {
            *last.message = '\0';
            event_wait(queued, seen, AUDIT_SECONDS);
        } else {
            log_once(&last, &why);
            p.ready = false;
            sleep_unless_stopped(0.2);
        }
    }
    return NULL;
}
