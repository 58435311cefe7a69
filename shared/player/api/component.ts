import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Transaction } from './transaction.ts';

/** `never` lets each method declare the arguments that it wants. */
export type Methods = Record<string, (args: never, tx: Transaction) => unknown>;

type Schemas = Readonly<Record<string, StandardSchemaV1>>;

/** A method that has a schema must accept what that schema gives. */
type Fitting<S extends Schemas, P> = {
  readonly [Name in Exclude<keyof S, keyof P>]: (
    args: StandardSchemaV1.InferOutput<S[Name]>,
    tx: Transaction,
  ) => unknown;
};

/** A named set of methods that messages can call. A sender records calls with `recorder`, and the player runs them. */
export interface Component<
  Name extends string = string,
  M extends Methods = Methods,
  P extends object = object,
  S extends Schemas = Schemas,
> {
  readonly name: Name;
  /** The properties that a sender may assign, with their defaults. Each attempt gets a fresh copy as `this`. */
  readonly properties?: P;
  /** Checks a method's arguments or a property's value. A message that fails goes straight to the dead queue. */
  readonly schemas?: S;
  readonly methods: M;
}

/** Declares the calls that messages may make. Nothing else on the object can be reached from a message. */
export function defineComponent<
  const Name extends string,
  M extends Methods,
  P extends object = Record<never, never>,
  S extends Schemas = Record<never, never>,
>(
  component: Component<Name, M, P, S> & { readonly methods: ThisType<P> & NoInfer<Fitting<S, P>> },
): Component<Name, M, P, S> {
  return component;
}
