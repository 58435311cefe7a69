export { createExceptionClass, type ExceptionClassHandler } from './functions/exception-class/handler.ts';
export type { LambdaContext } from './functions/lambda.ts';
export { createPlayer, type Player } from './functions/player/handler.ts';
export type { SqsEvent } from './shared/aws/sqs-event.ts';
export { type Recorder, recorder } from './shared/client/recorder.ts';
export type { RetryAfter } from './shared/core/errors.ts';
export { InvalidInputError, NonRetryableError, RetryAfterError, UnplayableError } from './shared/core/errors.ts';
export type { ConversationError, FailureKind } from './shared/core/events.ts';
export type { Attribute, Attributes, AttributeValues, Message } from './shared/core/message.ts';
export type { Reason } from './shared/core/reason.ts';
export { type Unwrapped, unwrap } from './shared/core/unwrap.ts';
export type { Write } from './shared/core/writes.ts';
export {
  type Component,
  type ConversationEnd,
  defineComponent,
  defineExceptionClass,
  type Edit,
  type ExceptionClass,
  type ExceptionClassOptions,
  type Failure,
  type Move,
  type PlayerOptions,
} from './shared/player/component.ts';
export type { Conversation, SendOptions, Transaction } from './shared/player/transaction.ts';
export type { CompensationRequest, CompensationResult } from './shared/ports.ts';
