import { testApplication } from 'sqs-antidote/testing';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

/**
 * An application under the load model, whose handler takes `handlerMs` and writes one item. `act` may fail or crash
 * first. A message's body starts with its name.
 */
export function crowd({ handlerMs = 20, act = (_name, _tx, _app) => {}, player = {}, ...options }) {
  const [runs, sentAt, committedAt, running] = [[], new Map(), new Map(), new Map()];
  const seen = { mostAtOnce: 0 };

  async function onMessage({ body, conversation }, tx) {
    const name = body.split(' ', 1)[0];
    runs.push({ name, body, atMs: app.elapsedMs });
    running.set(conversation, (running.get(conversation) ?? 0) + 1);
    seen.mostAtOnce = Math.max(seen.mostAtOnce, running.get(conversation));
    try {
      await app.sleep(handlerMs);
      await act(name, tx, app);
    } finally {
      running.set(conversation, running.get(conversation) - 1);
    }
    tx.write({ Put: { TableName: 'Ledger', Item: { id: name } } });
  }

  const app = testApplication({ pollers: 20, latency: true, ...options, player: { onMessage, ...player } });
  app.ports.store.onCommit((actions) => {
    for (const { write } of actions)
      if (write?.Put?.TableName === 'Ledger') committedAt.set(write.Put.Item.id, app.elapsedMs);
  });

  /** Sends 300 bytes, as a producer with no client of ours would. Resolves to SQS's id. */
  function send(name, group) {
    sentAt.set(name, app.elapsedMs);
    return app.sendRaw(`${name} `.padEnd(300, 'x'), { group });
  }

  /** Calls `arrive` with rising numbers, so many a second, while time moves on. */
  async function steadily(perSecond, forMs, arrive) {
    const startedAt = app.elapsedMs;
    for (let index = 0; index < (perSecond * forMs) / SECOND; index++) {
      await arrive(index);
      await app.advance(Math.round(startedAt + ((index + 1) * SECOND) / perSecond - app.elapsedMs));
    }
  }

  /** The longest time from send to commit, among the names that match. */
  const longestWaitMs = (pattern) =>
    Math.max(
      ...[...sentAt].flatMap(([name, at]) => (pattern.test(name) ? (committedAt.get(name) ?? Infinity) - at : [])),
    );

  /** Runs beyond one for each counted attempt and one for each commit. */
  const extraRuns = () => runs.length - committedAt.size - app.eventsOf('Transaction Aborted').length;

  return { app, runs, seen, sentAt, committedAt, send, steadily, longestWaitMs, extraRuns };
}

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));
