import { SettingsError, UnplayableError } from '../model/errors.ts';
import { parseFields } from '../model/json.ts';
import { whyRounded } from '../model/json-text.ts';
import { reasonFor } from '../model/reason.ts';
import type { Message } from './message.ts';
import { isMessageId } from './message.ts';
import { unwrap } from './unwrap.ts';

/** One call on a component, made from a plain message. `args` must be JSON, since the exception class is sent them. */
export interface RoutedCall {
  readonly component: string;
  readonly method: string;
  readonly args?: unknown;
}

/** Turns a plain message into a call. With `undefined`, the message goes to `onMessage`. */
export type Route = (message: Message) => RoutedCall | undefined;

/** A route is a function of the message alone, so one that throws will throw again, and the message is unplayable. */
export function callFor(message: Message, route: Route | undefined): RoutedCall | UnplayableError | undefined {
  try {
    const call = route?.(message);
    if (!call || (isMessageId(call.component) && typeof call.method === 'string')) return call || undefined;
    return new UnplayableError('route must return a component and a method, or undefined.');
  } catch (thrown) {
    const { name, message: text } = reasonFor(thrown, message.body);
    return thrown instanceof UnplayableError ? thrown : new UnplayableError(`route threw ${name}: ${text}`);
  }
}

/**
 * Routes a message to the method that is named as its type, also through SNS. The type is an EventBridge event's
 * `detail-type`, or else the `type` of a JSON body. The argument is the event's `detail`, the `data` of a body that has
 * some, as a CloudEvent does, or else the whole body.
 */
export function routeByType(...components: readonly { readonly name: string; readonly methods: object }[]): Route {
  const owners = new Map<unknown, string>();
  for (const { name, methods } of components) {
    for (const type of Object.keys(methods)) {
      if (owners.has(type))
        throw new SettingsError(
          `${owners.get(type)} and ${name} both have a method ${type}, so routeByType cannot choose.`,
        );
      owners.set(type, name);
    }
  }

  return (message) => {
    const { body, event } = unwrap(message);
    const json = body.trimStart();
    const fields = parseFields(json);
    const type = event ? event.detailType : fields?.type;
    const component = owners.get(type);
    if (component === undefined || !fields) return undefined;
    const problem = whyRounded(json);
    if (problem) throw new UnplayableError(`${problem}.`);
    return { component, method: String(type), args: !event && 'data' in fields ? fields.data : fields };
  };
}
