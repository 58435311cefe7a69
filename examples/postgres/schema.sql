-- The inbox itself comes from INBOX_SCHEMA in sqs-antidote/postgres.
CREATE TABLE accounts (
  account text PRIMARY KEY,
  cents integer NOT NULL CHECK (cents >= 0)
);
