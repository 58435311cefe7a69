// The project emits declarations, so every type in a handler's signature must have a name that it can import.
import middy from '@middy/core';
import { createExceptionClass, createPlayer } from 'sqs-antidote';

export const handler = middy(createPlayer({ idempotencyKey: ({ body }) => body.length, onMessage() {} }));
export const lastChance = middy(createExceptionClass({ onMessage() {} }));
