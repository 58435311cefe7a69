import { InvalidInputError } from '../model/errors.ts';
import { parsed, strictJson } from '../model/json.ts';
import type { Call } from './wire.ts';
import { marked } from './wire.ts';

// Not a symbol, whose type would differ between the package's ES module and CommonJS declarations.
const RECORDING = '~recording';

/** The calls made so far on one recorder. */
export interface Recording {
  readonly [RECORDING]: { readonly component: string; readonly calls: readonly Call[] };
}

/** An object that does nothing but write down what is called on it and assigned to it. */
export function startRecording(component: string): Recording {
  const calls: Call[] = [];
  const assigned = new Map<string, unknown>();
  const copy = (value: unknown, what: string) => parsed(strictJson(value, what));

  function record(call: Call): void {
    // Sending it once more would repeat the earlier calls under a new id.
    if (Object.isFrozen(calls))
      throw new InvalidInputError(`This ${component} recorder has been sent. Make a new one for each message.`);
    calls.push(call);
  }

  function stubFor(method: string) {
    const stub = (args: unknown) => record({ method, args: copy(args, `The argument of ${component}.${method}`) });
    const refuse = () => {
      throw new InvalidInputError(`${component}.${method} cannot be read from a recorder before it is assigned.`);
    };
    return Object.assign(stub, { [Symbol.toPrimitive]: refuse });
  }

  return new Proxy(
    { [RECORDING]: { component, calls } },
    {
      get(target, member) {
        if (member === RECORDING) return target[member];
        // `await` and JSON.stringify look for these two on any object.
        if (typeof member === 'symbol' || member === 'then' || member === 'toJSON') return Reflect.get(target, member);
        return assigned.has(member) ? assigned.get(member) : stubFor(member);
      },
      set(_, member, value) {
        record({ set: String(member), value: copy(value, `${component}.${String(member)}`) });
        assigned.set(String(member), value);
        return true;
      },
    },
  );
}

export function envelopeFor(recorder: Recording, id: string): string {
  const recording = recorder?.[RECORDING];
  if (!recording)
    throw new InvalidInputError('A message must be a recorder or a string. Use JSON.stringify for an object.');
  if (recording.calls.length === 0)
    throw new InvalidInputError(`No call was made on the ${recording.component} recorder.`);
  Object.freeze(recording.calls);
  return marked({ id, ...recording });
}
