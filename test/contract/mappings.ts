import { describe, expect, it } from 'vitest';
import type { Mappings } from '../../shared/ports.ts';

/** `create` makes two mappings that are on. */
export function mappingsContract(create: () => Promise<Mappings>): void {
  describe('the mappings', () => {
    it('turn off and on one at a time', async () => {
      const mappings = await create();
      const states = async () => (await mappings.list()).map(({ state }) => state);
      await expect.poll(states).toEqual(['on', 'on']);
      const id = (await mappings.list())[0]?.id ?? '';

      expect(await mappings.setEnabled(id, false)).toBe(true);
      await expect.poll(states).toEqual(['off', 'on']);
      expect(await mappings.setEnabled(id, true)).toBe(true);
      await expect.poll(states).toEqual(['on', 'on']);
    });
  });
}
