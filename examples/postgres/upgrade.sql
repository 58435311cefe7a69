-- For an inbox that has no application column. Its rows do not say whose they are, so each application gets a copy.
BEGIN;
ALTER TABLE inbox DROP CONSTRAINT inbox_pkey, ADD COLUMN application text;
INSERT INTO inbox (application, id, step, result, committed_at)
  SELECT name, id, step, result, committed_at
  FROM inbox, unnest(ARRAY['Bank', 'Rewards']) AS name; -- Name every application that uses this inbox.
DELETE FROM inbox WHERE application IS NULL;
ALTER TABLE inbox ADD PRIMARY KEY (application, id, step);
COMMIT;
