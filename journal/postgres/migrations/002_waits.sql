ALTER TABLE runs
	ADD COLUMN wake    timestamptz,
	ADD COLUMN signals bigint NOT NULL DEFAULT 0,
	-- When a service should next look at the run, if it is suspended. NULL is never.
	ADD COLUMN due     timestamptz DEFAULT '-infinity';

-- A commit leaves these columns as they are while a run goes on running, so it stays within its page.
CREATE INDEX ON runs (due) WHERE status = 'suspended' AND parent = '' AND owner <> '';
CREATE INDEX ON runs (status, parent, owner, number);

-- The runs that a service should give to a worker, either to drive or to look at.
CREATE VIEW due_runs AS
	SELECT number, id, status, updated, true AS wants_driver FROM undriven_runs
	UNION ALL
	SELECT number, id, status, updated, false FROM runs
	WHERE status = 'suspended' AND parent = '' AND owner <> '' AND due <= now() AND NOT wants_driver AND lease_until < now();

-- These are NULL until the run is indexed.
ALTER TABLE runs ADD COLUMN workspace text, ADD COLUMN labels text;
CREATE INDEX ON runs USING hash (workspace); -- a path can be too long for a B-tree
CREATE INDEX ON runs (owner) WHERE workspace IS NULL;

-- What a search looks in is kept apart, since each commit rewrites its run's row.
CREATE TABLE texts (
	run    bigint PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
	folded text NOT NULL
);
