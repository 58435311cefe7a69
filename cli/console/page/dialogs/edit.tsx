import { useState } from 'preact/hooks';
import { Diff } from '../parts/diff.tsx';
import { attributesAsText, type Shown } from '../parts/payload.tsx';
import { Notice } from '../parts/small.tsx';
import { sendCommand } from '../queries.ts';
import { Dialog, Field, Tick } from './dialog.tsx';

/** `message` is as it was when the dialog opened, so its revision stops this edit from undoing what somebody else has done. */
export function EditDialog({ application, message }: { application: string; message: Shown }) {
  const { id, revision, readable } = message;
  const isJson = readable?.kind === 'json';
  const before = {
    body: (isJson ? readable.text : message.body) ?? '',
    attributes: attributesAsText(message.attributes),
  };
  const [body, setBody] = useState(before.body);
  const [attributes, setAttributes] = useState(before.attributes);
  const [replay, setReplay] = useState(true);
  const changed = { body: body !== before.body, attributes: attributes !== before.attributes };
  const dirty = changed.body || changed.attributes;

  async function save() {
    // What was not touched is not sent, so that it stays the same byte for byte.
    await sendCommand('edit', {
      application,
      id,
      revision,
      replay,
      body: changed.body ? body : undefined,
      attributes: changed.attributes ? JSON.parse(attributes) : undefined,
    });
  }

  return (
    <Dialog
      wide
      title={`Edit ${id}`}
      confirm={replay ? 'Save and replay' : 'Save'}
      disabled={!dirty || !parses(attributes)}
      precious={dirty}
      onConfirm={save}
    >
      <div class="pair editor">
        <div>
          <Field label="Body" hint={isJson ? 'Indented for editing, and saved as you leave it.' : undefined}>
            <Editor rows={17} value={body} onEdit={setBody} />
          </Field>
          <details>
            <summary>Attributes</summary>
            <Field label="As JSON">
              <Editor rows={6} value={attributes} onEdit={setAttributes} />
            </Field>
          </details>
        </div>
        <section class="field" aria-label="Changes">
          <span>Changes</span>
          {!dirty && <p class="hint blank">Nothing has changed yet.</p>}
          <Diff before={before.body} after={body} />
          <Diff before={before.attributes} after={attributes} />
        </section>
      </div>
      {isJson && !parses(body) && <Notice tone="warn">The body was JSON, and no longer is.</Notice>}
      {!parses(attributes) && <Notice tone="warn">The attributes are not JSON.</Notice>}
      {changed.body && before.body.includes('\r') && (
        <Notice tone="warn">The body has carriage returns, which a browser turns into line feeds.</Notice>
      )}
      <Tick ticked={replay} onTick={setReplay}>
        Replay it after saving. The original is kept either way.
      </Tick>
    </Dialog>
  );
}

const Editor = ({ onEdit, ...area }: { rows: number; value: string; onEdit(text: string): void }) => (
  <textarea {...area} class="mono" spellcheck={false} onInput={(event) => onEdit(event.currentTarget.value)} />
);

function parses(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
