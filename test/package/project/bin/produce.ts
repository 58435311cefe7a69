import { createClient, recorder } from 'sqs-antidote/client';
import type { orders } from '../lib/orders.js';

const client = createClient({ application: process.argv[2] });

function order(id: string, failures: number): Promise<string> {
  const calls = recorder<typeof orders>('Orders');
  calls.place({ item: 'tea', failures });
  return client.send(calls, { id });
}

const event = JSON.stringify({ type: 'place', data: { item: 'tea', failures: 1 } });

void Promise.all([order('recovers', 2), order('dies', 99), client.send(event, { id: 'routed' })]);
