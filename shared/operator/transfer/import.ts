import { arrivalOf, underSqsId } from '../../core/message/arrival.ts';
import { isSameMessage } from '../../core/message/identity.ts';
import { chunked } from '../../core/model/chunked.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import { SQS } from '../../core/model/limits.ts';
import { MINUTE, queueName, type RungOrDead, SECOND, type Settings } from '../../core/model/settings.ts';
import { allFinished } from '../../engine/all-finished.ts';
import { flush } from '../../engine/effects.ts';
import type { Engine } from '../../engine/engine.ts';
import { InfrastructureError } from '../../engine/faults.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import type { Delivery } from '../../ports.ts';
import { Bulk, type BulkOptions } from '../bulk/bulk.ts';
import type { Report } from '../bulk/report.ts';
import { already, done } from '../commands/result.ts';
import { pause } from '../pause.ts';
import { checkImportable, importDead } from '../rules/import.ts';

export interface ImportReport extends Report {
  /** What the source still holds, by SQS's estimate, hidden and delayed messages included. Keep it until this is 0. */
  readonly left: number;
}

/** SQS can answer a receive with nothing while it has messages, and its counts can lag by a minute. */
const EMPTY_ROUNDS = { atLeast: 3, atMost: 60 } as const;

/** The visibility timeout of our receives. If the process is killed, undeleted messages come back after this long. */
const HIDE_MS = 2 * MINUTE;

const nameIn = (url: string) => url.slice(url.lastIndexOf('/') + 1);

/** Takes over a queue's messages as dead ones. Each is deleted there only once the table has it. */
export async function importQueue(
  engine: Engine,
  url: string,
  options: BulkOptions,
  inputUrl?: string,
): Promise<ImportReport> {
  const { queues, clock, settings } = engine.ports;
  const source = { url };
  const name = nameIn(url);
  refuseOwnQueue(name, settings, inputUrl);
  const bulk = new Bulk(clock, options);
  const countInSource = async () => {
    const { visible, delayed, inFlight } = await queues.depth(source);
    return visible + delayed + inFlight;
  };
  let remaining = await countInSource();
  const { limit = Number.POSITIVE_INFINITY, rate = Number.POSITIVE_INFINITY } = options;
  // Receiving would raise the messages' receive counts, so a dry run uses SQS's estimate.
  if (options.dryRun) return { ...bulk.report, done: Math.min(remaining, limit), left: Math.max(remaining - limit, 0) };

  /** Messages that were not imported, by SQS id. They stay hidden until the end, so that each is tried only once. */
  const notImported = new Map<string, Delivery>();
  let undeleted = 0;

  async function takeOver(delivery: Delivery): Promise<boolean> {
    const { sqsMessageId: id } = delivery.origin;
    const conversation = settings.fifo ? delivery.group : undefined;
    const taken =
      !notImported.has(id) &&
      (await bulk.take({ id, conversation }, () => importOne(engine, delivery, conversation, name)));
    if (!taken) notImported.set(id, { ...delivery, payload: { body: '', attributes: {} } });
    return taken;
  }

  async function receiveAndImport(): Promise<void> {
    while (bulk.isOpen) {
      const deliveries = await queues.receive(source, HIDE_MS);
      const nothingNew = deliveries.every(({ origin }) => notImported.has(origin.sqsMessageId));
      const taken = await Promise.all(deliveries.map(takeOver));
      const failed = await queues.delete(
        source,
        deliveries.filter((_, index) => taken[index]),
      );
      undeleted += failed.length;
      if (nothingNew || undeleted > 0) return;
    }
  }

  // Receive no more than can be imported in ten seconds, which is well within their visibility timeout.
  const receivers = () => Math.ceil(Math.min(bulk.batchSize, remaining + 1, limit, 10 * rate) / SQS.maxBatch);
  const handled = () => bulk.report.done + bulk.report.skipped + notImported.size;
  try {
    for (let emptyRounds = 0; ;) {
      const before = handled();
      await allFinished(Array.from({ length: receivers() }, receiveAndImport));
      remaining = Math.max(await countInSource(), notImported.size);
      emptyRounds = handled() > before ? 1 : emptyRounds + 1;
      // After a failure the source cannot become empty, so its count is not worth waiting for.
      const rounds = remaining > 0 && notImported.size === 0 ? EMPTY_ROUNDS.atMost : EMPTY_ROUNDS.atLeast;
      if (!bulk.isOpen || undeleted > 0 || emptyRounds >= rounds) break;
      if (remaining > notImported.size) await pause(clock, SECOND, options.signal);
    }
  } finally {
    for (const batch of chunked([...notImported.values()], SQS.maxBatch)) await queues.reveal(source, batch);
  }
  if (undeleted === 0) return { ...bulk.report, left: remaining };
  throw new InfrastructureError(
    `${bulk.report.done} messages were imported, but some could not be deleted from ${name}. Check that you have sqs:DeleteMessage there, and import again: none is taken twice.`,
  );
}

function refuseOwnQueue(name: string, { application, ladder }: Settings, inputUrl: string | undefined): void {
  const own: RungOrDead[] = ['input', 'dead', ...ladder.retryQueues.map(({ queue }) => queue)];
  const isOurs = own.some((queue) => queueName(application, queue) === name.replace(/\.fifo$/, ''));
  // An input queue that the user brought can have any name.
  if (isOurs || (inputUrl && name === nameIn(inputUrl))) {
    throw new InvalidInputError(`${name} is one of ${application}'s own queues. Name the old dead-letter queue.`);
  }
}

async function importOne(engine: Engine, delivery: Delivery, conversation: string | undefined, source: string) {
  const unit = new UnitOfWork(engine);
  // The player's idempotencyKey is not known here. It is applied at playback, so the message still commits only once.
  const first = arrivalOf({ payload: delivery.payload, origin: delivery.origin, conversation });
  checkImportable(first);
  for (const arrival of [first, underSqsId(first)]) {
    await unit.loadState(arrival);
    const { status } = await unit.change(arrival, (state, context) =>
      state.message ? undefined : importDead(arrival, state.conversation, source, context),
    );
    const known = unit.message(arrival.id);
    if (!known || !isSameMessage(known, arrival)) continue;
    await flush(unit, unit.keysOf(arrival));
    return status === 'committed' ? done() : already();
  }
  throw new InfrastructureError('Its id belongs to another message');
}
