-- From version 1 of the database (schema.sql) to version 2. A new database passes through both.

ALTER TABLE tasks ADD COLUMN settings TEXT;  -- a repair's, if they are not its job's
ALTER TABLE tasks ADD COLUMN headline TEXT;  -- the verdict in words; older reports have none
ALTER TABLE tasks ADD COLUMN output TEXT;    -- what the repaired file is called
ALTER TABLE tasks ADD COLUMN changed TEXT;   -- that member of a repair's report
UPDATE tasks SET (output, changed) =
    (SELECT json_extract(body, '$.output'), json_extract(body, '$.changed')
     FROM reports WHERE task = tasks.number AND json_valid(body))
WHERE kind = 'repair';

-- A job's repair goes before the checks of later jobs.
CREATE INDEX tasks_by_job ON tasks (state, kind <> 'page', job);

-- A watched file's way to the folder for ready files or that for held ones (delivery.h).
CREATE TABLE deliveries (
    job    INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    state  TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'staged', 'done')),
    folder TEXT CHECK (folder IN ('ready', 'held')),  -- NULL while it is waiting
    path   TEXT,  -- of that folder, as it was when the files were staged in it
    name   TEXT,  -- of the file in that folder
    reason TEXT,  -- why it is held
    error  TEXT   -- why the last try failed
);
CREATE INDEX deliveries_to_do ON deliveries (job) WHERE state <> 'done';

-- One row: tells this server's staging folders from those of others that deliver to the same place.
CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(4))));

-- A job is not idle, and so neither expires nor loses its file, until it has been delivered.
DROP TRIGGER task_ended;
CREATE TRIGGER task_ended AFTER UPDATE OF finished ON tasks BEGIN
    UPDATE jobs SET idle_since = new.finished
    WHERE number = new.job
      AND NOT EXISTS (SELECT 1 FROM tasks WHERE job = new.job AND finished IS NULL)
      AND NOT EXISTS (SELECT 1 FROM deliveries WHERE job = new.job AND state <> 'done');
END;
CREATE TRIGGER delivered AFTER UPDATE OF state ON deliveries WHEN new.state = 'done' BEGIN
    UPDATE jobs SET idle_since = (julianday('now') - julianday('1970-01-01')) * 86400
    WHERE number = new.job
      AND NOT EXISTS (SELECT 1 FROM tasks WHERE job = new.job AND finished IS NULL);
END;

-- A repair's report goes when another repair takes its place.
CREATE TRIGGER task_removed BEFORE DELETE ON tasks BEGIN
    UPDATE jobs SET report_bytes = report_bytes
        - coalesce((SELECT length(CAST(body AS BLOB)) FROM reports WHERE task = old.number), 0)
    WHERE number = old.job;
END;

PRAGMA user_version = 2;
