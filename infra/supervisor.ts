import { Duration } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import type { Construct } from 'constructs';
import { HOUR, MINUTE } from '../shared/core/model/settings.ts';
import { milliseconds } from './checks.ts';
import { type EventOrigin, subscribe } from './events.ts';
import { createFunction, type FunctionSetup } from './functions.ts';
import type { HandlerProps, SupervisorProps } from './props.ts';
import { supervisorSource } from './supervisor-entry.ts';

const TIMEOUT_MS = MINUTE;

export const supervisorIntervalMs = ({ interval }: SupervisorProps = {}): number =>
  interval ? milliseconds('supervisor.interval', interval, { minMs: MINUTE, maxMs: HOUR, stepMs: MINUTE }) : MINUTE;

interface SupervisorSetup extends Omit<FunctionSetup, 'timeoutMs'> {
  readonly origin: EventOrigin;
  readonly intervalMs: number;
  /** The supervisor is bundled from the same project. */
  readonly player: HandlerProps;
}

export function createSupervisor(scope: Construct, setup: SupervisorSetup): NodejsFunction {
  const { origin, intervalMs, player } = setup;
  const supervisor = createFunction(
    scope,
    'Supervisor',
    { description: `Finishes the overdue work of ${origin.application}`, ...supervisorSource(player) },
    { ...setup, timeoutMs: TIMEOUT_MS },
  );
  const target = new LambdaFunction(supervisor);
  new Rule(scope, 'SupervisorSchedule', { schedule: Schedule.rate(Duration.minutes(intervalMs / MINUTE)) }).addTarget(
    target,
  );
  subscribe(scope, 'SupervisorWakeUp', origin, ['Queue Disabled', 'Queue Enabled'], { target });
  return supervisor;
}
