-- One row for each piece of a message's work that has committed here.
CREATE TABLE inbox (
  application text,
  id text,
  step integer,
  result jsonb,
  committed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (application, id, step)
);

CREATE TABLE accounts (
  account text PRIMARY KEY,
  cents integer NOT NULL CHECK (cents >= 0)
);
