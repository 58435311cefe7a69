export { createExceptionClass, type ExceptionClassHandler } from './functions/exception-class/handler.ts';
export type { LambdaContext } from './functions/lambda.ts';
export { createPlayer, type Player } from './functions/player/handler.ts';
export type { SqsEvent } from './shared/aws/sqs-event.ts';
export { type Recorder, recorder } from './shared/client/recorder.ts';
export type { Attribute, Attributes, AttributeValues, Message } from './shared/core/message/message.ts';
export type { BusEvent, Publication, TopicMessage } from './shared/core/message/publication.ts';
export { type Route, type RoutedCall, routeByType } from './shared/core/message/route.ts';
export { type Unwrapped, unwrap } from './shared/core/message/unwrap.ts';
export type { RetryAfter } from './shared/core/model/errors.ts';
export { InvalidInputError, NonRetryableError, RetryAfterError, UnplayableError } from './shared/core/model/errors.ts';
export type { ConversationError, FailureKind } from './shared/core/model/events.ts';
export type { Reason } from './shared/core/model/reason.ts';
export type { ErrorClass } from './shared/core/retry/classify.ts';
export type { ItemAddress } from './shared/core/table/reads.ts';
export type { Write } from './shared/core/table/writes.ts';
export { type Component, defineComponent } from './shared/player/api/component.ts';
export {
  defineExceptionClass,
  type ExceptionClass,
  type ExceptionClassOptions,
  type Failure,
  type SendFailure,
} from './shared/player/api/exception-class.ts';
export type {
  ConversationEnd,
  Edit,
  Logger,
  Middleware,
  Move,
  OutcomeReport,
  PlayerOptions,
} from './shared/player/api/options.ts';
export type { Conversation, SendOptions, Transaction } from './shared/player/api/transaction.ts';
export type { CompensationRequest, CompensationResult, InvocationContext } from './shared/ports.ts';
