// The situations of test/load/outages.ts for Powertools' own code, on the test kit's tables and an in-memory queue.
import {
  BatchProcessor,
  EventType,
  processPartialResponse,
  SqsFifoPartialProcessorAsync,
} from '@aws-lambda-powertools/batch';
import { IdempotencyConfig, makeIdempotent } from '@aws-lambda-powertools/idempotency';
import { DynamoDBPersistenceLayer } from '@aws-lambda-powertools/idempotency/dynamodb';
import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { testApplication } from 'sqs-antidote/testing';
import { HOUR, MINUTE, SECOND } from '../../shared/core/model/settings.ts';
import { VirtualClock } from '../../shared/memory/clock.ts';
import { MemoryQueue, receiptOf } from '../../shared/memory/queue.ts';
import { allWritesIn, Bill } from '../../shared/testing/billing.ts';
import { recordOf } from './events.ts';

/** What Lambda's guide advises for a function with our default timeout: six times that, and five receives. */
const TIMEOUT_MS = MINUTE;
const VISIBILITY_MS = 6 * TIMEOUT_MS;
const MAX_RECEIVE_COUNT = 5;

/** A client of two in-memory tables, whose writes go on the bill. */
async function billedClient(bill: Bill) {
  const dynamo = new DynamoDBClient();
  const tables = { Idempotency: { partitionKey: 'id' }, Ledger: { partitionKey: 'id' } };
  await testApplication({ player: { onMessage() {} }, tables }).connectClient(dynamo);
  dynamo.middlewareStack.add(
    (next, { commandName }) =>
      (call) => {
        const kind = /^(Put|Update|Delete)ItemCommand$/.exec(commandName)?.[1];
        if (kind) bill.write({ [kind]: call.input });
        return next(call);
      },
    { step: 'initialize' },
  );
  return dynamo;
}

/** A queue with a redrive policy, and a handler that calls `act` and then writes one item. Calls take no time. */
async function consumer({ act, fifo = false, maxReceiveCount = MAX_RECEIVE_COUNT }) {
  const clock = new VirtualClock();
  const bill = new Bill(() => ['id']);
  const dynamo = await billedClient(bill);
  const tally = { sent: 0, committed: 0, dead: 0, lastCommitAt: 0 };
  const name = fifo ? 'Orders.fifo' : 'Orders';
  const queue = new MemoryQueue(name, clock, () => `m-${tally.sent}`);

  const context = { getRemainingTimeInMillis: () => TIMEOUT_MS };
  const config = new IdempotencyConfig({ eventKeyJmesPath: 'messageId', lambdaContext: context });
  const persistenceStore = new DynamoDBPersistenceLayer({ tableName: 'Idempotency', awsSdkV3Client: dynamo });
  const saveOnce = makeIdempotent(
    async ({ messageId }) => {
      act();
      await dynamo.send(new PutItemCommand({ TableName: 'Ledger', Item: { id: { S: messageId } } }));
      tally.committed++;
      tally.lastCommitAt = clock.now();
    },
    { persistenceStore, config },
  );
  const processor = fifo ? new SqsFifoPartialProcessorAsync() : new BatchProcessor(EventType.SQS);
  const options = { context, throwOnFullBatchFailure: false, ...(fifo && { skipGroupOnError: true }) };

  async function poll() {
    const received = queue.receive(VISIBILITY_MS, 10);
    const batch = received.filter(({ receiveCount }) => receiveCount <= maxReceiveCount);
    tally.dead += received.length - batch.length;
    const Records = batch.map(({ payload, group, origin }) => ({
      ...recordOf(name, payload, group),
      messageId: origin.sqsMessageId,
    }));
    const { batchItemFailures } = await processPartialResponse({ Records }, saveOnce, processor, options);
    const failed = new Set(batchItemFailures.map(({ itemIdentifier }) => itemIdentifier));
    for (const message of received) if (!failed.has(message.origin.sqsMessageId)) queue.delete(receiptOf(message));
  }

  /** Polls whenever a message is visible, for so long or until the queue is empty. */
  async function run(forMs = Infinity) {
    const end = clock.now() + forMs;
    for (let at = queue.nextVisibleAt(); at !== undefined && at < end; at = queue.nextVisibleAt()) {
      await clock.advance(at - clock.now());
      await poll();
    }
    if (Number.isFinite(end)) await clock.advance(end - clock.now());
  }

  function send(group?: string) {
    const deduplicationId = String(++tally.sent);
    const payload = { body: 'x'.repeat(300), attributes: {} };
    queue.add({ payload, fifo: group === undefined ? undefined : { group, deduplicationId } }, 'producer');
  }

  return { clock, tally, send, run, writeUnits: () => allWritesIn(bill.units) };
}

/** The redrive policy allows as many attempts as our ladder does. */
export async function costOfFailing(attempts: number) {
  let runs = 0;
  const act = () => {
    if (++runs <= attempts) throw new Error('It is down.');
  };
  const { send, run, writeUnits } = await consumer({ act, maxReceiveCount: 18 });
  send();
  await run();
  return { runs, writeUnits: writeUnits() };
}

export async function outage({ conversations = 0 } = {}) {
  const [messages, downForMs] = [1800, 3 * HOUR];
  let [down, callsWhileDown] = [true, 0];
  const act = () => {
    if (!down) return;
    callsWhileDown++;
    throw new Error('It is down.');
  };
  const { clock, tally, send, run, writeUnits } = await consumer({ act, fifo: conversations > 0 });
  for (let index = 0; index < messages; index++) {
    send(conversations ? `G${index % conversations}` : undefined);
    await run(downForMs / messages);
  }
  down = false;
  const mendedAt = clock.now();
  await run();
  return {
    committed: tally.committed,
    dead: tally.dead,
    callsWhileDown,
    writeUnitsEach: writeUnits() / messages,
    secondsToRecover: (tally.lastCommitAt - mendedAt) / SECOND,
  };
}
