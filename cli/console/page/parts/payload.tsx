import { useState } from 'preact/hooks';
import type { Attributes } from '../../../../shared/operator/browser.ts';
import { counted } from '../../../words.ts';
import type { ResultOf } from '../api.ts';
import { Card, Code, Facts } from './basics.tsx';
import { Diff } from './diff.tsx';

export type Shown = ResultOf<'show'>;

export const attributesAsText = (attributes: Attributes = {}): string => JSON.stringify(attributes, undefined, 2);

const KINDS = { empty: 'Empty', json: 'JSON', xml: 'XML', text: 'Text', binary: 'Binary' };

export function Payload({ message }: { message: Shown }) {
  const { body, readable, original, readableOriginal, attributes = {} } = message;
  const [mode, setMode] = useState('Readable');
  if (!readable) {
    return (
      <Card title="Body">
        <p class="hint">The body is not kept once a message has committed or been erased.</p>
      </Card>
    );
  }
  const { unwrapped } = readable;
  const inner = mode === 'Readable' ? unwrapped : undefined;
  const { kind, bytes, text } = inner ?? readable;
  const modes = ['Readable', ...(unwrapped ? ['Envelope'] : []), 'Raw', ...(original ? ['Original', 'Changes'] : [])];
  const tools = (
    <>
      <span class="muted">
        {KINDS[kind]} · {counted(bytes, 'byte')}
      </span>
      <span class="segments">
        {modes.map((one) => (
          <button key={one} type="button" aria-pressed={one === mode} onClick={() => setMode(one)}>
            {one}
          </button>
        ))}
      </span>
    </>
  );
  const shown = Object.entries(
    mode === 'Original' ? (original?.attributes ?? {}) : { ...inner?.attributes, ...attributes },
  );
  return (
    <>
      <Card title="Body" tools={tools}>
        {inner && (
          <Facts
            of={{
              'SNS topic': inner.sns?.topicArn,
              Subject: inner.sns?.subject,
              'EventBridge source': inner.event?.source,
              'Detail type': inner.event?.detailType,
            }}
          />
        )}
        {mode === 'Changes' ? (
          <>
            <Diff before={readableOriginal?.text ?? ''} after={readable.text} />
            <Diff before={attributesAsText(original?.attributes)} after={attributesAsText(attributes)} />
          </>
        ) : (
          <Code>{mode === 'Raw' ? body : mode === 'Original' ? original?.body : text}</Code>
        )}
      </Card>
      {shown.length > 0 && (
        <Card title="Attributes">
          <Facts
            of={Object.fromEntries(
              shown.map(([name, { dataType, stringValue, binaryValue }]) => [
                `${name} (${dataType})`,
                <code key={name}>{stringValue ?? binaryValue}</code>,
              ]),
            )}
          />
        </Card>
      )}
    </>
  );
}
