// OpenTelemetry as a middleware: createPlayer({ components, middleware: [traced] }).
import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Middleware } from 'sqs-antidote';

/** Gives each run of a handler a span in the sender's trace. It ends before the commit, which `onOutcome` hears of. */
export const traced: Middleware = (tx, next) => {
  const sender = propagation.extract(context.active(), { traceparent: tx.message.attributes.traceparent?.stringValue });
  const attributes = {
    'messaging.system': 'aws_sqs',
    'messaging.destination.name': tx.queue,
    'messaging.message.id': tx.id,
    'sqs_antidote.attempt': tx.attempt,
  };
  const options = { kind: SpanKind.CONSUMER, attributes };
  return trace.getTracer('player').startActiveSpan(`process ${tx.application}`, options, sender, async (span) => {
    try {
      await next();
    } catch (error) {
      span.recordException(error instanceof Error ? error : String(error));
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
};
