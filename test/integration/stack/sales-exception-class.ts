import { createExceptionClass, defineExceptionClass } from 'sqs-antidote';
import { put, sales } from './sales-player.ts';

const failures = defineExceptionClass(sales, {
  finalServerRetry: ({ kind, attempts, completed }, tx) => tx.write(put(tx.id, { kind, attempts, completed })),
  finalClientRetry: ({ senderId, to, message }, tx) =>
    tx.write(put(`refusal of ${senderId}`, { to, body: message.body })),
  methods: { charge() {}, requireTally() {} },
});

export const handler = createExceptionClass({ components: [failures] });
