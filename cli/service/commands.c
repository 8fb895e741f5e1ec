#include "cli/service/commands.h"

static const char engines_help[] =
    "Files that are worked on at once. Default: a quarter of the cores, 2 to 8";
static const char queue_help[] =
    "One server and its workers share a name on the broker. Default: layerpipe";

static const cli_option serve_options[] = {
    {"listen", 0, "HOST:PORT", "Default: 127.0.0.1:8080. Any address but loopback needs a token"},
    {"data", 0, "DIR", "Where jobs and files are kept. Default: layerpipe-data"},
    {"token-file", 0, "PATH", "Ask clients for the token in this file; or set LAYERPIPE_TOKEN"},
    {"allow-host", 0, "NAME", "Answer to this host name too; may be repeated"},
    {"watch", 0, "DIR", "Check each slice file that arrives in this folder"},
    {"settle", 0, "TIME", "How long a watched file must stay the same. Default: 5s"},
    {"ready", 0, "DIR", "Put each watched file that passes here, with its report"},
    {"held", 0, "DIR", "Put each one that does not pass here"},
    {"fail-on", 0, "LEVEL",
     "Hold a file with a finding of this level: error (default), warning or note"},
    {"only", 0, "KINDS", "Unless a job says otherwise, look only for these"},
    {"printer", 0, "NAME", "Unless a job says otherwise, judge files against this printer"},
    {"repair", 0, NULL, "Unless a job says otherwise, repair it. The next seven imply this"},
    {"support", 0, NULL, "Build supports for islands, overloads, sway and overhangs"},
    {"vent", 0, "MM", "Drill a hole of this diameter into each trap and cup above a note"},
    {"recipe", 0, "NAME", "First apply this recipe; --set recipe.NAME=VALUE sets its variables"},
    {"target", 0, "PRINTER", "First convert the file for this printer; see `layerpipe printers`"},
    {"like", 0, "FILE", "First convert the file to be like this one from the printer's slicer"},
    {"mirror", 0, "none|x|y|xy", "Flip the image so, whatever the two printers are known to need"},
    {"resample", 0, NULL, "Redraw the part at its true size for the target's screen"},
    {"set", 0, "NAME=VALUE", "Unless a job says otherwise, check or repair with this setting"},
    {"keep", 0, "TIME", "Delete finished jobs after this long. Default: 7d"},
    {"quota", 0, "SIZE", "Remove the oldest finished jobs' files beyond this. Default: 20G"},
    {"max-upload", 0, "SIZE", "Refuse larger files. Default: 4G"},
    {"max-queue", 0, "N", "Refuse files while this many are unfinished. Default: 10000"},
    {"job-timeout", 0, "TIME", "Fail a job that runs for longer. Default: 5m"},
    {"engines", 0, "N", engines_help},
    {"views", 0, "N", "Files that are open in the viewer at once. Default: 4"},
    {"nats", 0, "URL", "Leave checks and repairs to workers, through this NATS server"},
    {"queue", 0, "NAME", queue_help},
    {"redeliver", 0, "TIME", "Hand a silent worker's job to another after this. Default: 10s"},
    {0}};

static const cli_option worker_options[] = {
    {"nats", 0, "URL", "The server's NATS server, such as nats://front:4222"},
    {"server", 0, "URL", "Fetch files from the server, such as http://front:8080: much faster"},
    {"queue", 0, "NAME", queue_help},
    {"engines", 0, "N", engines_help},
    {"scratch", 0, "DIR", "Where files lie while they are worked on. Default: $TMPDIR or /var/tmp"},
    {0}};

const cli_command cli_serve_command = {
    .name = "serve",
    .operands = "",
    .summary =
        "Check and repair files as a service, with a web page, an HTTP API and a watched folder.",
    .options = serve_options,
    .run = run_serve};

const cli_command cli_worker_command = {
    .name = "worker",
    .operands = "--nats URL",
    .summary = "Work for a `layerpipe serve --nats` on another machine.",
    .options = worker_options,
    .run = run_worker};
