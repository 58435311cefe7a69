import { SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { testApplication } from 'sqs-antidote/testing';
import { expect, test } from 'vitest';
import { traced } from '../../../examples/tracing/middleware.ts';

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();

test("each attempt, and what it sends, has a span in the sender's trace", async () => {
  const [traceId, spanId] = ['a'.repeat(32), 'b'.repeat(16)];
  const active = [];
  function onMessage({ body }, tx) {
    active.push(trace.getActiveSpan().spanContext().spanId);
    if (body !== 'order') return;
    if (tx.attempt === 1) throw new Error('Not yet.');
    tx.send('receipt');
  }
  const app = testApplication({ player: { middleware: [traced], onMessage }, retry: { inputAttempts: 1 } });
  await app.send('order', { id: 'order', attributes: { traceparent: `00-${traceId}-${spanId}-01` } });
  await app.settle();

  const spans = exporter.getFinishedSpans();
  const parentSpanContext = { traceId, spanId };
  expect(spans).toMatchObject([
    { parentSpanContext, status: { code: SpanStatusCode.ERROR }, events: [{ name: 'exception' }] },
    { parentSpanContext, attributes: { 'messaging.message.id': 'order', 'sqs_antidote.attempt': 2 } },
    { parentSpanContext, status: { code: SpanStatusCode.UNSET } },
  ]);
  expect(active).toEqual(spans.map((span) => span.spanContext().spanId));
});
