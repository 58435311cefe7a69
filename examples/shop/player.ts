import { createPlayer } from 'sqs-antidote';
import { orders } from './orders.ts';

export const handler = createPlayer({ components: [orders] });
