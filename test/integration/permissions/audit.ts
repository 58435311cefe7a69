// Checks recorded calls against the policies that the construct synthesizes.
import { EventSourceMapping } from 'aws-cdk-lib/aws-lambda';
import type { Deployment } from '../../../shared/aws/deployment.ts';
import { newApp, permissionsOf, readable } from '../../infra/synth.ts';
import type { Call } from './requests.ts';
import { AuditedStack } from './stack.ts';

export const synthesize = () => new AuditedStack(newApp(), 'Audited');

/** Both lists have lines such as `sqs:SendMessage <Mail.Arn>`. */
export function audit(stack: AuditedStack, deployment: Deployment, principal: string, calls: readonly Call[]) {
  const arns = arnsOf(stack, deployment);
  const made = [...new Set(calls.map(({ action, name, path = '' }) => `${action} ${arns[name] ?? name}${path}`))];
  const granted = Object.entries(permissionsOf(stack.roles[principal])).flatMap(([action, resources]) =>
    resources.map((resource) => `${action} ${resource}`),
  );
  return {
    denied: made.filter((call) => !granted.some((grant) => allows(grant, call))).sort(),
    unused: granted.filter((grant) => !made.some((call) => allows(grant, call))).sort(),
  };
}

const allows = (grant: string, call: string) =>
  grant.endsWith('*') ? call.startsWith(grant.slice(0, -1)) : grant === call;

/** How the template refers to each deployed thing, by its name. */
function arnsOf(stack: AuditedStack, deployment: Deployment): Record<string, string> {
  const { application, ledger, lost, mail, gone, oldDeadLetters } = stack;
  const mappings = application.node.children.filter((child) => child instanceof EventSourceMapping);
  const arns = {
    [deployment.table]: application.table.tableArn,
    [deployment.bucket]: application.bucket.bucketArn,
    [deployment.bus]: application.eventBus.eventBusArn,
    [deployment.exceptionClassFunction]: application.exceptionClass.functionArn,
    [deployment.playerFunction]: application.player.functionArn,
    [deployment.logGroup]: stack.formatArn({
      service: 'logs',
      resource: `log-group:${application.player.logGroup.logGroupName}`,
    }),
    ...Object.fromEntries(deployment.mappings.map((id, index) => [id, mappings[index].eventSourceMappingArn])),
    'Audited.fifo': application.inputQueue.queueArn,
    Audited_0: application.retryQueues.get(0).queueArn,
    Audited_DeadQueue: application.deadQueue.queueArn,
    AuditedLedger: ledger.tableArn,
    AuditedLost: lost.tableArn,
    AuditedMail: mail.queueArn,
    AuditedGone: gone.queueArn,
    AuditedOld: oldDeadLetters.queueArn,
    AuditedSales: stack.sales.eventBusArn,
    AuditedReceipts: stack.receipts.topicArn,
    parameters: stack.formatArn({ service: 'ssm', resource: 'parameter' }),
  };
  return readable(stack.resolve(arns));
}
