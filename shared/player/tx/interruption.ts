/** Something on our side that ends an attempt, whether or not the handler catches the error that it gets. */
export type Interruption =
  /** One of our own calls has failed, so nothing is counted. */
  | { readonly type: 'fault'; readonly error: unknown }
  /** Another player or an operator has taken the message. */
  | { readonly type: 'overtaken' }
  | { readonly type: 'unplayable'; readonly error: Error };

/** Notes an interruption, and returns the error to throw into the handler. */
export type Interrupt = (interruption: Interruption) => Error;

export const errorFor = (interruption: Interruption): Error =>
  interruption.type === 'unplayable'
    ? interruption.error
    : new Error('This attempt cannot go on, and will not be counted.', {
        cause: 'error' in interruption ? interruption.error : undefined,
      });
