import { describe, expect, it } from 'vitest';
import { SQS } from '../../shared/core/model/limits.ts';
import type { Blobs } from '../../shared/ports.ts';

export function blobsContract(create: () => Promise<Blobs>): void {
  describe('the blobs', () => {
    it('keep the largest payload exactly, until it is deleted', async () => {
      const blobs = await create();
      const payload = {
        body: '\0\uD800🦠'.padEnd(SQS.maxBytes, 'x'),
        attributes: { bytes: { dataType: 'Binary', binaryValue: 'AP8Q' } },
      };
      await blobs.put('a-_key', payload);
      expect(await blobs.get('a-_key')).toEqual(payload);

      await blobs.delete('a-_key');
      expect(await blobs.get('a-_key')).toBeUndefined();
    });

    it('let a delete be repeated', async () => {
      await expect((await create()).delete('missing')).resolves.toBeUndefined();
    });
  });
}
