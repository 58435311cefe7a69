import { beforeEach, describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../shared/core/model/settings.ts';
import type { Delivery, Queue, Queues } from '../../shared/ports.ts';
import { inGroup, sendEntry, times } from './fixtures.ts';

export interface QueuesSubject {
  /** With an empty FIFO input queue, an empty queue 0, and no queue 4. */
  readonly queues: Queues;
  /** The URL of queue 0. */
  readonly url: string;
  /** Lets this much time pass, where it does not pass by itself. */
  pass(ms: number): Promise<void>;
}

const bodiesOf = (deliveries: Delivery[]) => deliveries.map(({ payload }) => payload.body);

export function queuesContract(create: () => Promise<QueuesSubject>): void {
  describe('the queues', () => {
    let subject: QueuesSubject;
    let queues: Queues;
    beforeEach(async () => {
      subject = await create();
      queues = subject.queues;
    });

    async function take(queue: Queue, count: number, hideForMs = MINUTE): Promise<Delivery[]> {
      const taken: Delivery[] = [];
      await expect.poll(async () => taken.push(...(await queues.receive(queue, hideForMs)))).toBe(count);
      return taken;
    }

    it('deliver a body and its attributes exactly, with their origin', async () => {
      const payload = {
        body: ' <a href="x">&amp; 🦠\r\n',
        attributes: {
          text: { dataType: 'String.custom', stringValue: 'é' },
          number: { dataType: 'Number', stringValue: '12.5' },
          bytes: { dataType: 'Binary', binaryValue: 'AP8Q' },
        },
      };
      expect(await queues.send({ url: subject.url }, [{ payload, delayMs: 0 }])).toEqual([{ status: 'sent' }]);

      const [delivery] = await take(0, 1);
      expect(delivery?.payload).toStrictEqual(payload);
      expect(delivery).toMatchObject({ queue: 0, receiveCount: 1, group: undefined });
      expect(delivery?.origin).toEqual({
        sqsMessageId: expect.stringMatching(/./),
        sender: expect.stringMatching(/./),
        sentAt: expect.toSatisfy((time) => time > Date.UTC(2020)),
      });
    });

    it('hide what was received until it is revealed, and count the receives', async () => {
      await queues.send(0, [sendEntry('a')]);
      const first = await take(0, 1);
      expect(await queues.receive(0, MINUTE)).toEqual([]);

      await queues.reveal(0, first);
      expect(await take(0, 1)).toMatchObject([{ origin: first[0]?.origin, receiveCount: 2 }]);
    });

    it('reveal after a wait, if asked to', async () => {
      await queues.send(0, [sendEntry('a')]);
      const taken = await take(0, 1);
      await queues.reveal(0, taken, MINUTE);
      expect(await queues.receive(0, MINUTE)).toEqual([]);

      await queues.reveal(0, taken, SECOND);
      await subject.pass(SECOND);
      expect(bodiesOf(await take(0, 1))).toEqual(['a']);
    });

    it('bring back what was not deleted in time, and only that', async () => {
      await queues.send(0, [sendEntry('deleted')]);
      expect(await queues.delete(0, await take(0, 1))).toEqual([]);
      await queues.send(0, [sendEntry('kept')]);
      await take(0, 1, SECOND);

      await subject.pass(SECOND);
      expect(bodiesOf(await take(0, 1))).toEqual(['kept']);
      await expect.poll(() => queues.depth(0)).toMatchObject({ visible: 0, delayed: 0, inFlight: 1 });
    });

    it('hold back a delayed message, and say how many are where', async () => {
      await queues.send(0, [sendEntry('now'), ...times(2, () => sendEntry('later', { delayMs: 899_001 }))]);
      expect(bodiesOf(await take(0, 1))).toEqual(['now']);
      await queues.send(
        0,
        times(3, () => sendEntry('visible')),
      );

      await expect.poll(() => queues.depth(0)).toMatchObject({ visible: 3, delayed: 2, inFlight: 1 });
    });

    it('keep a group in order and drop a repeated deduplication id', async () => {
      await queues.send('input', [inGroup('g', 'a'), inGroup('g', 'b')]);
      expect(await queues.send('input', [inGroup('g', 'again', 'a'), inGroup('g', 'c')])).toEqual(
        times(2, () => ({ status: 'sent' })),
      );

      const seen: Delivery[] = [];
      await expect
        .poll(async () => {
          const deliveries = await queues.receive('input', MINUTE);
          await queues.delete('input', deliveries);
          seen.push(...deliveries);
          return bodiesOf(seen);
        })
        .toEqual(['a', 'b', 'c']);
      const [a = 0n, b = 0n, c = 0n] = seen.map(({ origin }) => BigInt(origin.sequence ?? 0));
      expect(a < b && b < c).toBe(true);
      expect(seen.map(({ group }) => group)).toEqual(['g', 'g', 'g']);
    });

    it('block a group, and no other, while one of its messages is in flight', async () => {
      await queues.send('input', [inGroup('g', 'first')]);
      const first = await take('input', 1);
      await queues.send('input', [inGroup('g', 'second'), inGroup('h', 'other')]);
      expect(bodiesOf(await take('input', 1))).toEqual(['other']);

      await queues.delete('input', first);
      expect(bodiesOf(await take('input', 1))).toEqual(['second']);
    });

    it('refuse a message with no group on a FIFO queue', async () => {
      expect(await queues.send('input', [sendEntry('a')])).toMatchObject([{ status: 'refused' }]);
    });

    it('refuse every entry for a queue that does not exist', async () => {
      for (const queue of [4, { url: `${subject.url}-missing` }] as const) {
        expect(await queues.send(queue, [sendEntry('a'), sendEntry('b')])).toMatchObject(
          times(2, () => ({ status: 'refused', reason: { name: 'QueueDoesNotExist' } })),
        );
      }
    });

    it('hand back deliveries that could not be deleted', async () => {
      await queues.send(0, [sendEntry('a')]);
      const deliveries = await take(0, 1);
      expect(await queues.delete({ url: `${subject.url}-missing` }, deliveries)).toEqual(deliveries);
    });
  });
}
