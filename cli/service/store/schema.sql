-- Version 1 of the service's database. Times are seconds since 1970.

-- A file that was accepted.
CREATE TABLE jobs (
    number       INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    name         TEXT NOT NULL,
    size         INTEGER NOT NULL,
    source       TEXT NOT NULL,  -- 'upload' or 'folder'
    settings     TEXT NOT NULL,  -- a JSON object
    file         TEXT,           -- its name in files/; NULL once the quota has taken it
    file_bytes   INTEGER NOT NULL,
    report_bytes INTEGER NOT NULL DEFAULT 0,
    idle_since   REAL            -- NULL while it has a task to do
);
CREATE INDEX jobs_by_age ON jobs (idle_since);
CREATE INDEX files_by_age ON jobs (idle_since) WHERE file IS NOT NULL;

-- Work on a job: its check always, and its repair and its page on request.
CREATE TABLE tasks (
    number   INTEGER PRIMARY KEY AUTOINCREMENT,
    job      INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    kind     TEXT NOT NULL CHECK (kind IN ('check', 'repair', 'page')),
    state    TEXT NOT NULL DEFAULT 'queued'
             CHECK (state IN ('queued', 'running', 'done', 'failed')),
    attempts INTEGER NOT NULL DEFAULT 0,
    worker   TEXT,
    created  REAL NOT NULL,
    started  REAL,
    finished REAL,  -- NULL until it is done or has failed
    verdict  TEXT,
    errors   INTEGER,
    warnings INTEGER,
    notices  TEXT,  -- a JSON array of what the engine warned of
    cause    TEXT,
    error    TEXT,
    UNIQUE (job, kind)
);
-- Somebody is waiting for a page, so pages go first.
CREATE INDEX tasks_in_turn ON tasks (state, kind <> 'page');

-- What a task made: JSON, or a page's HTML. Apart, so that lists do not read it.
CREATE TABLE reports (
    task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    body TEXT NOT NULL
);

-- The files of the watched folder that have been taken, and their size and time then.
CREATE TABLE watched (
    name  TEXT PRIMARY KEY,
    stamp TEXT NOT NULL
);

-- One row: the bytes that count against the quota.
CREATE TABLE usage (bytes INTEGER NOT NULL);
INSERT INTO usage VALUES (0);

CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
    UPDATE usage SET bytes = bytes + new.file_bytes + new.report_bytes;
END;
CREATE TRIGGER job_resized AFTER UPDATE OF file_bytes, report_bytes ON jobs BEGIN
    UPDATE usage
    SET bytes = bytes + new.file_bytes + new.report_bytes - old.file_bytes - old.report_bytes;
END;
CREATE TRIGGER job_removed AFTER DELETE ON jobs BEGIN
    UPDATE usage SET bytes = bytes - old.file_bytes - old.report_bytes;
END;
CREATE TRIGGER report_added AFTER INSERT ON reports BEGIN
    UPDATE jobs SET report_bytes = report_bytes + length(CAST(new.body AS BLOB))
    WHERE number = (SELECT job FROM tasks WHERE number = new.task);
END;

CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
    UPDATE jobs SET idle_since = NULL WHERE number = new.job;
END;
CREATE TRIGGER task_ended AFTER UPDATE OF finished ON tasks BEGIN
    UPDATE jobs SET idle_since = new.finished
    WHERE number = new.job
      AND NOT EXISTS (SELECT 1 FROM tasks WHERE job = new.job AND finished IS NULL);
END;

PRAGMA application_id = 0x4C504A42;  -- "LPJB"
PRAGMA user_version = 1;
