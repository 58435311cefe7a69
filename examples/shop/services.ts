// Stand-ins for a payment provider and a courier.
import { NonRetryableError } from 'sqs-antidote';

export interface Charge {
  readonly id: string;
  readonly approved: boolean;
}

/** Like a real provider, it gives the same answer for the same idempotency key. */
export const payments = {
  async charge(card: string, _cents: number, { key }: { key: string }): Promise<Charge> {
    return { id: `charge for ${key}`, approved: card !== 'expired' };
  },

  async refund(_chargeId: string, { key }: { key: string }): Promise<{ id: string }> {
    return { id: key };
  },
};

export const courier = {
  async checkAddress(address: string): Promise<void> {
    if (address === 'The Moon') throw new NonRetryableError('The courier does not go there.');
  },
};
