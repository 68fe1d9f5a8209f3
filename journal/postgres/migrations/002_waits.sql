ALTER TABLE runs
	ADD COLUMN wake    timestamptz,
	ADD COLUMN signals bigint NOT NULL DEFAULT 0,
	-- When a service should next look at the run, if it is suspended. NULL is never.
	ADD COLUMN due     timestamptz DEFAULT '-infinity';

-- A commit leaves these columns as they are while a run goes on running, so it stays within its page.
CREATE INDEX ON runs (due) WHERE status = 'suspended' AND parent = '' AND owner <> '';
CREATE INDEX ON runs (status, parent, owner, number);

-- Any role can listen on any channel, so the name of the one that carries live text is a secret.
CREATE TABLE channel AS SELECT 'rssrun_' || gen_random_uuid() AS name;

CREATE TABLE spending (
	owner text NOT NULL,
	day   timestamptz NOT NULL,
	cost  float8 NOT NULL,
	PRIMARY KEY (owner, day)
);

CREATE TABLE holds (
	id       text PRIMARY KEY,
	owner    text NOT NULL,
	day      timestamptz NOT NULL,
	at_least float8 NOT NULL,
	at_most  float8 NOT NULL,
	until    timestamptz NOT NULL
);

-- When a fleet last gave a worker one of each owner's runs.
CREATE TABLE turns (
	owner text PRIMARY KEY,
	taken timestamptz NOT NULL
);

-- The runs that a service should give to a worker, either to drive or to look at.
CREATE VIEW due_runs AS
	SELECT number, id, owner, status, updated, wants_driver FROM runs
	WHERE wants_driver AND lease_until < now() AND parent = '' AND owner <> ''
	UNION ALL
	SELECT number, id, owner, status, updated, wants_driver FROM runs
	WHERE status = 'suspended' AND parent = '' AND owner <> '' AND due <= now() AND NOT wants_driver AND lease_until < now();

-- These are NULL until the run is indexed.
ALTER TABLE runs ADD COLUMN workspace text, ADD COLUMN labels text;
CREATE INDEX ON runs (workspace, number);
CREATE INDEX ON runs (owner) WHERE workspace IS NULL;

-- What a search looks in is kept apart, since each commit rewrites its run's row.
CREATE TABLE texts (
	run    bigint PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
	folded text NOT NULL
);

-- Work that a service keeps for later: see journal.Item.
CREATE TABLE agenda (
	owner   text NOT NULL,
	kind    text NOT NULL,
	id      text NOT NULL,
	run     text COLLATE "C" NOT NULL,
	follows boolean NOT NULL,
	lane    text NOT NULL,
	due     timestamptz,
	version bigint NOT NULL,
	body    bytea,
	PRIMARY KEY (owner, kind, id)
);

CREATE INDEX ON agenda (run, owner, kind);
CREATE INDEX ON agenda (due) WHERE due IS NOT NULL;

CREATE FUNCTION update_agenda() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
	IF TG_OP = 'DELETE' THEN
		DELETE FROM agenda WHERE run = OLD.id AND due IS NULL;
	ELSE
		UPDATE agenda SET due = 'epoch', version = version + 1 WHERE run = NEW.id AND follows;
	END IF;
	RETURN NULL;
END $$;

CREATE TRIGGER run_rests AFTER UPDATE OF status ON runs
	FOR EACH ROW WHEN (NEW.status NOT IN ('queued', 'running')) EXECUTE FUNCTION update_agenda();
CREATE TRIGGER run_removed AFTER DELETE ON runs FOR EACH ROW EXECUTE FUNCTION update_agenda();

-- What the runs of a conversation have in common.
CREATE TABLE pieces (
	digest text COLLATE "C" PRIMARY KEY,
	base   text COLLATE "C" REFERENCES pieces,
	data   bytea NOT NULL,
	needs  text[]
);

CREATE INDEX ON pieces (base);
CREATE INDEX ON pieces USING gin (needs) WHERE needs IS NOT NULL;

CREATE TABLE run_pieces (
	run   text COLLATE "C" NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
	piece text COLLATE "C" NOT NULL REFERENCES pieces,
	PRIMARY KEY (run, piece)
);

CREATE INDEX ON run_pieces (piece);

-- A piece goes with the last run or piece that refers to it. Locking it first makes one of two removals see the other.
CREATE FUNCTION drop_unused_pieces() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
	unused text COLLATE "C" := OLD.piece;
BEGIN
	WHILE unused IS NOT NULL LOOP
		PERFORM FROM pieces WHERE digest = unused FOR UPDATE;
		DELETE FROM pieces WHERE digest = unused
			AND NOT EXISTS (SELECT FROM run_pieces WHERE piece = unused) AND NOT EXISTS (SELECT FROM pieces WHERE base = unused)
			RETURNING base INTO unused;
	END LOOP;
	RETURN NULL;
END $$;

CREATE TRIGGER drop_unused_pieces AFTER DELETE ON run_pieces FOR EACH ROW EXECUTE FUNCTION drop_unused_pieces();
