import type { StandardSchemaV1 } from '@standard-schema/spec';
import { type Recording, startRecording } from '../core/message/recording.ts';
import type { Component } from '../player/api/component.ts';

/** What a sender must give: the schema's input if there is a schema, and otherwise what the component declares. */
type Given<C extends Component, Name, Declared> =
  NonNullable<C['schemas']> extends Record<Name & string, infer Schema extends StandardSchemaV1>
    ? StandardSchemaV1.InferInput<Schema>
    : Declared;

type Call<Args> = undefined extends Args ? (args?: Args) => void : (args: Args) => void;

/** A typed stand-in for a component. It records method calls and assignments as one SQS message, and runs nothing. */
export type Recorder<C extends Component> = Recording & {
  readonly [Name in keyof C['methods']]: Call<Given<C, Name, Parameters<C['methods'][Name]>[0]>>;
} & { -readonly [Name in keyof NonNullable<C['properties']>]: Given<C, Name, NonNullable<C['properties']>[Name]> };

/**
 * Starts one message for a component. Calls and assignments are only written down. Once it is sent, they
 * are played in the same order, in one transaction. `import type` of the component is enough.
 *
 * @example
 * const account = recorder<typeof Account>('Account');
 * account.withdraw({ account: 'savings', cents: 500 });
 * await bank.send(account);
 */
export function recorder<C extends Component>(component: C['name']): Recorder<C> {
  return startRecording(component) as Recorder<C>;
}
