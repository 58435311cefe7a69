import { testApplication } from 'sqs-antidote/testing';
import { operatorOver } from '../../../shared/operator/operator.ts';
import { ONE_ATTEMPT, put } from '../support.ts';

/** An application in which each of `bodies`, by id, has been sent and has failed. `fails` may be changed later. */
export async function withDead(bodies, options = {}) {
  const handler = {
    fails: (_) => new Error('Declined'),
  };
  const onMessage = ({ id, body }, tx) => {
    const error = handler.fails({ id, body });
    if (error) throw error;
    tx.write(put(id));
  };
  const app = testApplication({ retry: ONE_ATTEMPT, batchSize: 100, player: { onMessage }, ...options });
  const conversation = options.fifo ? 'c' : undefined;
  await app.client.sendAll(Object.entries(bodies).map(([id, message]) => ({ id, message, conversation })));
  await app.advance(5000);
  return Object.assign(app, { handler });
}

/** Runs the application's clock until the work has settled. */
export async function driven(app, work) {
  let done = false;
  const result = work.finally(() => (done = true));
  result.catch(() => {});
  while (!done) await app.ports.clock.step();
  return result;
}

export const givenBy = (name, app, act) => driven(app, act(operatorOver(async () => app.ports, name)));

/** A session at which every question is answered with yes. `meanwhile` happens while a question is open. */
export function terminalOf(app, meanwhile = async () => {}) {
  const [said, asked] = [[], []];
  return {
    text: () => said.join('\n'),
    questions: () => asked.join('\n'),
    wantsPreview: true,
    operator: () => app.operator,
    interruptible: () => new AbortController().signal,
    answer: async (_, lines) => said.push(...lines()),
    async confirm(lines) {
      asked.push(...lines);
      await meanwhile();
      return true;
    },
  };
}

export async function exported(app, selection) {
  const messages = [];
  for await (const message of app.operator.export(selection)) messages.push(message);
  return messages;
}
