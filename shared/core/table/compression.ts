import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Text that most records have, so that none has to spell it out. It is part of format 2, and never changes. */
const dictionary = Buffer.from(
  [
    '{"type":"payload","key":"","payload":{"body":"","attributes":{"sqs-antidote":{"dataType":"String","stringValue":"',
    '"code":"ECONNREFUSED","cause":{"name":"TypeError","message":"fetch failed"}HandlerTimeoutErrorNonRetryableError',
    '\\n    at async /var/task/index.js:process.processTicksAndRejections (node:internal/process/task_queues:',
    '{"type":"receipt","status":"committed","deathKind":"exhausted","closedAt":{"type":"died","kind":"outcome-unknown"',
    '{"type":"dead-copy","id":"Message Dead Lettered_DeadQueue","claim":{"token":"","until":"alone":false},"position":',
    '{"type":"record","version":"","updatedAt":1,"outbox":[{"type":"event","event":{"detail-type":"Transaction Aborted",',
    '"detail":{"formatVersion":1,"eventId":"-record-0","application":"","messageId":"","component":"","conversation":"",',
    '"attempt":1,"from":"","error":{"name":"Error","message":""},"nextAttemptAt":1}}},{"type":"event","event":',
    '{"detail-type":"Message Moved","to":"_0",{"type":"ticket","ticket":{"id":"","turn":""},"rung":0,"dueAt":1}],',
    '"id":"","status":"waiting","fingerprint":"","history":[{"type":"moved","at":1,"from":"input","to":0},',
    '{"type":"aborted","at":1,"attempt":1,"queue":"input","error":{"name":"Error","message":""}}],',
    '"origin":{"sqsMessageId":"","sender":"AROA","sentAt":1,"sequence":""},"payload":{"key":"","large":false,"digest":""},',
    '"rung":0,"attempts":1,"attemptsOnRung":0,"dueAt":1,"turn":"","error":{"name":"Error","message":""},"stack":{"key":"',
  ].join(''),
);

/** DynamoDB bills a write by the kilobyte, and a history repeats itself so much that it shrinks to a tenth. */
export const compress = (data: string): Uint8Array => deflateRawSync(data, { dictionary });

export const decompress = (bytes: Uint8Array): string => inflateRawSync(bytes, { dictionary }).toString();
