import { type IEventBus, type OnEventOptions, Rule } from 'aws-cdk-lib/aws-events';
import type { Construct } from 'constructs';
import { type DetailType, EVENT_SOURCE } from '../shared/core/model/events.ts';

export interface EventOrigin {
  readonly application: string;
  readonly eventBus: IEventBus;
}

/** A rule for one application's events, since a bus may carry several. With no types listed, it matches them all. */
export function subscribe(
  scope: Construct,
  id: string,
  { application, eventBus }: EventOrigin,
  types: readonly DetailType[],
  { target, ...options }: OnEventOptions = {},
): Rule {
  const rule = new Rule(scope, id, { ...options, eventBus });
  rule.addEventPattern({
    source: [EVENT_SOURCE],
    ...(types.length > 0 && { detailType: [...types] }),
    detail: { application: [application] },
  });
  rule.addTarget(target);
  return rule;
}

/** The name of the bus that an application makes when it is given none. */
export const busName = (application: string): string => `sqs-antidote-${application}`;
