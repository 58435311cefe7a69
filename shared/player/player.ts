import { arrivalOf } from '../core/arrival.ts';
import { chunked } from '../core/chunked.ts';
import { SettingsError } from '../core/errors.ts';
import { SQS } from '../core/limits.ts';
import { isHeld } from '../core/line.ts';
import { isFinished } from '../core/record.ts';
import { SECOND } from '../core/settings.ts';
import type { Wake } from '../core/triage.ts';
import { contentOf } from '../core/wire.ts';
import { reportFault } from '../engine/report.ts';
import { View } from '../engine/view.ts';
import type { Delivery, Invocation, Ports } from '../ports.ts';
import { advance, type Progress } from './advance.ts';
import { Batch } from './batch.ts';
import { byName } from './calls.ts';
import type { PlayerOptions } from './component.ts';
import { parkTogether } from './park.ts';
import type { Handlers } from './playback.ts';
import { release } from './release.ts';
import type { Scene } from './run.ts';

export function handlersFrom(options: PlayerOptions): Handlers {
  if (!options.components?.length && !options.onMessage && !options.onConversationEnded) {
    throw new SettingsError('A player needs components or onMessage. Without either, every message would fail.');
  }
  return { ...options, components: byName(options.components) };
}

/** A delivery, and what it wakes. A ticket for a conversation's line names no message. */
interface Job extends Omit<Wake, 'id'> {
  readonly id: string | undefined;
  readonly delivery: Delivery;
}

/** A 6 MB batch can have 5,000 messages, and the records and calls of so many failures do not fit in 256 MB. */
const LANES_AT_ONCE = 1000;

/** Soon enough for a queue that is off only for a moment, and no busy loop while its mappings are stopping. */
const WHILE_OFF_MS = 10 * SECOND;

const GOES_BACK = 'A message goes back to its queue, uncharged';

/** Deals with one batch from SQS, and returns the deliveries that must come back. */
export async function playBatch(
  ports: Ports,
  handlers: Handlers,
  deliveries: readonly Delivery[],
  invocation: Invocation,
): Promise<Delivery[]> {
  const batch = new Batch(ports, invocation);
  // A lane is the jobs that must happen one after another. Lanes run side by side.
  const lanes = new Map<string, Job[]>();
  const unreadable: Delivery[] = [];
  for (const delivery of deliveries) {
    const group = ports.settings.fifo ? delivery.group : undefined;
    try {
      // What follows an unreadable message in its group must come back with it.
      if (group !== undefined && unreadable.some((other) => other.group === group)) {
        unreadable.push(delivery);
        continue;
      }
      const job = jobFor(delivery, handlers, ports.settings.fifo);
      const name = job.arrival && group !== undefined ? `group ${group}` : `id ${job.id ?? job.conversation}`;
      lanes.set(name, [...(lanes.get(name) ?? []), job]);
    } catch (error) {
      reportFault(batch.ports.monitor, GOES_BACK, delivery.origin.sqsMessageId, error);
      unreadable.push(delivery);
    }
  }

  const switchRead = batch.readSwitch();
  const play = (jobs: Job[]) =>
    batch.stage.lane(() => playLane({ batch, handlers, view: new View(batch.engine) }, jobs, switchRead));
  const results = [];
  // In whole sets, since a lane that started as another ended could join one that must run alone.
  for (const some of chunked([...lanes.values()], LANES_AT_ONCE)) results.push(...(await Promise.all(some.map(play))));
  const left = [...unreadable, ...results.flatMap(({ left }) => left)];
  reportOldest(batch.ports, left);
  batch.end();
  const untimely = results.flatMap(({ left, why }) => (why === 'no-time' ? left : []));
  await (batch.queueOn ? hurryBack(batch.ports, untimely, 0) : hurryBack(batch.ports, left, WHILE_OFF_MS));
  return left;
}

function jobFor(delivery: Delivery, handlers: Handlers, fifo: boolean): Job {
  const { payload, origin } = delivery;
  const content = contentOf(payload);
  const redelivered = delivery.receiveCount > 1;
  if (content.type === 'ticket') {
    const { ticket } = content;
    return { delivery, redelivered, ticket, id: ticket.id, conversation: ticket.conversation };
  }
  // A standard queue may have groups too, but there they only share out capacity.
  const conversation = fifo ? delivery.group : undefined;
  const arrival = arrivalOf({ payload, origin, conversation }, handlers, content);
  return { delivery, redelivered, arrival, id: arrival.id, conversation };
}

/** Stops at the first job that is not done, since what follows it in a conversation must come back with it. */
async function playLane(scene: Scene, jobs: readonly Job[], switchRead: Promise<void>) {
  const { view, batch } = scene;
  let done = 0;
  let why: Progress = 'done';
  try {
    await Promise.all([switchRead, view.load(jobs.flatMap((job) => view.keysOf(job)))]);
    for (let job = jobs[0]; job && why === 'done'; job = jobs[done]) {
      const parked =
        job.arrival && isHeld(view.situation(job).conversation) ? await parkTogether(scene, jobs.slice(done)) : 0;
      if (parked === 0) why = await playJob(scene, job);
      if (why === 'done') done += Math.max(parked, 1);
    }
  } catch (error) {
    why = 'later';
    reportFault(batch.ports.monitor, GOES_BACK, jobs[done]?.id, error);
  }
  return { left: jobs.slice(done).map(({ delivery }) => delivery), why };
}

async function playJob(scene: Scene, job: Job): Promise<Progress> {
  const { id, redelivered } = job;
  if (id === undefined) return job.conversation === undefined ? 'done' : release(scene, job.conversation, job);

  const before = scene.view.message(id);
  const progress = await advance(scene, { ...job, id });
  const { message, conversation } = scene.view.situation(job);
  // Whoever finishes the head of a line releases what waits behind it. A mere duplicate keeps out of the way.
  const finishedHere = before && message && isFinished(message) && (redelivered || !isFinished(before));
  if (progress !== 'done' || !finishedHere || !conversation?.line.releasing) return progress;
  return release(scene, conversation.handle, { redelivered: redelivered && isFinished(before) });
}

/** SQS leaves a message out of its own age metric after three receives, and still deletes it after 14 days. */
function reportOldest({ monitor, clock }: Ports, returned: readonly Delivery[]): void {
  const ages = returned.filter(({ queue }) => queue === 'input').map(({ origin }) => clock.now() - origin.sentAt);
  if (ages.length > 0) monitor.metrics({ OldestReturnedSeconds: Math.round(Math.max(...ages) / SECOND) });
}

/** Messages that only lacked time, or found the queue off, need not sit out the visibility timeout. If this fails, they do. */
async function hurryBack({ queues }: Ports, deliveries: readonly Delivery[], afterMs: number): Promise<void> {
  const [first] = deliveries;
  if (first)
    await Promise.allSettled(
      chunked(deliveries, SQS.maxBatch).map((some) => queues.reveal(first.queue, some, afterMs)),
    );
}
