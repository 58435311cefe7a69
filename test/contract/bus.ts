import { describe, expect, it } from 'vitest';
import type { Announcement } from '../../shared/core/model/events.ts';
import { EVENTBRIDGE } from '../../shared/core/model/limits.ts';
import type { Bus } from '../../shared/ports.ts';
import { announcement, times } from './fixtures.ts';

export interface BusSubject {
  readonly bus: Bus;
  /** All that a subscriber to our source has had so far. */
  heard(): Promise<Announcement[]>;
}

export function busContract(create: () => Promise<BusSubject>): void {
  describe('the bus', () => {
    it('takes a full batch to a subscriber', async () => {
      const { bus, heard } = await create();
      const events = times(EVENTBRIDGE.maxBatch, () => announcement());

      expect(await bus.publish(events)).toEqual(events.map(() => ({ status: 'sent' })));
      await expect.poll(async () => new Set(await heard())).toEqual(new Set(events));
    });
  });
}
