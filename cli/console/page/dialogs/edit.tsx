import { useState } from 'preact/hooks';
import { isBase64, whyNotBase64 } from '../../base64.ts';
import { Button, Notice } from '../parts/basics.tsx';
import { Diff } from '../parts/diff.tsx';
import { attributesAsText, type Shown } from '../parts/payload.tsx';
import { Loaded } from '../parts/states.tsx';
import { sendCommand, useMayCommand, useQuery } from '../queries.ts';
import { stored } from '../stored.ts';
import { Checkbox, Dialog, Field, openDialog } from './dialog.tsx';

interface Target {
  application: string;
  id: string;
}

/** What has been typed and not yet saved. It has only the fields that were touched. */
interface Draft {
  readonly body?: string | undefined;
  readonly attributes?: string | undefined;
  /** The message's revision when the draft was begun. */
  readonly revision: string;
}

const draftOf = ({ application, id }: Target) => stored<Draft>('draft', application, id);

export const EditButton = (target: Target) => (
  <Button icon="pencil" shortcut="e" onClick={() => openDialog(<EditDialog {...target} />)}>
    Edit
  </Button>
);

export function DraftNotice({ editable, ...target }: Target & { editable: boolean }) {
  const draft = draftOf(target);
  const mayEdit = useMayCommand() && editable;
  if (!draft.useValue()) return null;
  return (
    <Notice tone="warn">
      <strong>You have an unsaved edit of this message.</strong>{' '}
      {mayEdit && <Button onClick={() => openDialog(<EditDialog {...target} />)}>Continue it</Button>}{' '}
      <Button onClick={() => draft.set(undefined)}>Drop it</Button>
    </Notice>
  );
}

/** The message is read once, so its revision stops this edit from undoing what somebody else does meanwhile. */
function EditDialog(target: Target) {
  const query = useQuery('show', target, 'once');
  if (query.value) return <EditForm application={target.application} message={query.value} />;
  return (
    <Dialog wide title={`Edit ${target.id}`}>
      <Loaded query={query} doing="Reading the message">
        {() => null}
      </Loaded>
    </Dialog>
  );
}

function EditForm({ application, message }: { application: string; message: Shown }) {
  const { id, revision, readable } = message;
  const isJson = readable?.kind === 'json';
  const before = {
    body: (isJson ? readable.text : message.body) ?? '',
    attributes: attributesAsText(message.attributes),
  };
  const kept = draftOf({ application, id });
  const draft = kept.useValue();
  const { body = before.body, attributes = before.attributes } = draft ?? {};
  const [replay, setReplay] = useState(true);
  const [forget, setForget] = useState<string[]>([]);
  const changed = { body: body !== before.body, attributes: attributes !== before.attributes };
  const dirty = changed.body || changed.attributes;
  const problem = parses(attributes) ? whyNotBase64(JSON.parse(attributes)) : 'The attributes are not JSON';

  function type(field: 'body' | 'attributes', text: string) {
    const next = { revision, ...draft, [field]: text === before[field] ? undefined : text };
    kept.set(next.body === undefined && next.attributes === undefined ? undefined : next);
  }

  async function save() {
    // What was not touched is not sent, so that it stays the same byte for byte.
    const result = await sendCommand('edit', {
      application,
      id,
      revision,
      replay,
      forget,
      body: changed.body ? body : undefined,
      attributes: changed.attributes ? JSON.parse(attributes) : undefined,
    });
    if (result.result !== 'not-done') kept.set(undefined);
    return result;
  }

  const exits = (close: () => void) => (
    <>
      <Button
        onClick={() => {
          kept.set(undefined);
          close();
        }}
      >
        Drop the edit
      </Button>
      <Button onClick={close}>Keep it for later</Button>
    </>
  );

  return (
    <Dialog
      wide
      title={`Edit ${id}`}
      confirm={replay ? 'Save and replay' : 'Save'}
      disabled={(!dirty && forget.length === 0) || problem !== undefined}
      exits={dirty ? exits : undefined}
      onConfirm={save}
    >
      {draft && draft.revision !== revision && (
        <Notice tone="warn">
          The message has changed since you began this edit. It is now {message.status}, and the changes are shown
          against what it holds now.
        </Notice>
      )}
      <div class="pair editor">
        <div>
          <Field label="Body" hint={isJson ? 'Indented for editing, and saved as you leave it.' : undefined}>
            <Editor rows={17} value={body} onEdit={(text) => type('body', text)} />
          </Field>
          <details open={changed.attributes || undefined}>
            <summary>Attributes</summary>
            <Field label="As JSON">
              <Editor rows={6} value={attributes} onEdit={(text) => type('attributes', text)} />
            </Field>
          </details>
        </div>
        <section class="field" aria-label="Changes">
          <span>Changes</span>
          {!dirty && forget.length === 0 && <p class="hint blank">Nothing has changed yet.</p>}
          <Diff before={before.body} after={body} />
          <Diff before={before.attributes} after={attributes} />
        </section>
      </div>
      {problem && <Notice tone="bad">{problem}.</Notice>}
      {isJson && !parses(body) && <Notice tone="warn">The body was JSON, and no longer is.</Notice>}
      {readable?.kind === 'binary' && isBase64(before.body) && !isBase64(body) && (
        <Notice tone="warn">The body was base64, and no longer is.</Notice>
      )}
      {changed.body && before.body.includes('\r') && (
        <Notice tone="warn">The body has carriage returns, which a browser turns into line feeds.</Notice>
      )}
      {message.steps?.map(
        ({ name, done }) =>
          done && (
            <Checkbox
              key={name}
              checked={forget.includes(name)}
              onCheck={(on) => setForget(on ? [...forget, name] : forget.filter((one) => one !== name))}
            >
              Forget the step <b>{name}</b>, so that it runs again. Otherwise its result is kept.
            </Checkbox>
          ),
      )}
      <Checkbox checked={replay} onCheck={setReplay}>
        Replay it after saving. The original is kept either way.
      </Checkbox>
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
