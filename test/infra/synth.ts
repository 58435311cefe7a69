import { fileURLToPath } from 'node:url';
import { App, CfnElement, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { AwsSolutionsChecks } from 'cdk-nag';
import type { IConstruct } from 'constructs';
import { QueuedApplication, type QueuedApplicationProps } from 'sqs-antidote/cdk';
import { DEPLOYMENT_VARIABLE, type StoredDeployment } from '../../shared/aws/deployment.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

export const entry = fileURLToPath(new URL('handler.ts', import.meta.url));

export type Props = Partial<QueuedApplicationProps>;

/** An app that bundles nothing. */
export const newApp = (context: Record<string, unknown> = {}): App =>
  new App({ outdir: temporaryFolder(), context: { 'aws:cdk:bundling-stacks': [], ...context } });

export const newStack = (): Stack => new Stack(newApp(), 'Test');

export const newRole = (stack: Stack, id = 'Outsider'): Role =>
  new Role(stack, id, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });

export function application(props: Props = {}, stack = newStack()): QueuedApplication {
  const { applicationName = 'Bank' } = props;
  return new QueuedApplication(stack, applicationName, { applicationName, player: { entry }, ...props });
}

/** Synthesizes the construct's stack, and throws if its resources form a cycle. */
export const templateOf = (construct: IConstruct): Template => Template.fromStack(Stack.of(construct));

/** A template's value with each reference as `<LogicalId>` or `<LogicalId.Attribute>`, less the ids' hashes. */
export function readable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(readable);
  if (typeof value !== 'object' || value === null) return value;
  const named = (...parts: string[]) => `<${parts.map((part) => part.replace(/[0-9A-F]{8}$/, '')).join('.')}>`;
  if ('Ref' in value) return named(value.Ref as string);
  if ('Fn::GetAtt' in value) return named(...(value['Fn::GetAtt'] as string[]));
  if ('Fn::ImportValue' in value || 'Fn::GetStackOutput' in value) return '<import>';
  if ('Fn::Join' in value) {
    const [separator, parts] = value['Fn::Join'] as [string, unknown[]];
    return parts.map(readable).join(separator);
  }
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, readable(inner)]));
}

type Properties = Record<string, unknown>;

export const resourcesOf = <P = Properties>(construct: IConstruct, type: string): P[] =>
  Object.values(templateOf(construct).findResources(type)).map((resource) => readable(resource.Properties) as P);

export function propertiesOf<P = Properties>(construct: IConstruct): P {
  const resource = construct.node.defaultChild;
  if (!CfnElement.isCfnElement(resource)) throw new Error(`${construct.node.path} is not a resource.`);
  const logicalId: string = Stack.of(construct).resolve(resource.logicalId);
  return readable(templateOf(construct).toJSON().Resources[logicalId].Properties) as P;
}

export function environmentOf(fn: IFunction | undefined): Record<string, string> {
  if (!fn) throw new Error('There is no such function.');
  return propertiesOf<{ Environment: { Variables: Record<string, string> } }>(fn).Environment.Variables;
}

export const deploymentOf = (fn: IFunction | undefined): StoredDeployment =>
  JSON.parse(environmentOf(fn)[DEPLOYMENT_VARIABLE] ?? '');

interface Policy {
  PolicyDocument: { Statement: { Action: string | string[]; Resource: string | string[] }[] };
}

/** The resources on which a role may take each action. */
export function permissionsOf(role: IConstruct | undefined): Record<string, string[]> {
  if (!role) throw new Error('There is no such role.');
  const permissions: Record<string, string[]> = {};
  const { Statement } = propertiesOf<Policy>(role.node.findChild('DefaultPolicy')).PolicyDocument;
  for (const { Action, Resource } of Statement) {
    for (const action of [Action].flat()) {
      permissions[action] = [...new Set([...(permissions[action] ?? []), ...[Resource].flat()])].sort();
    }
  }
  return permissions;
}

/** What cdk-nag's AwsSolutions pack finds in the construct's app, as each rule and where it is broken. */
export function nagFindings(construct: IConstruct): string[] {
  templateOf(construct);
  const { violations } = new AwsSolutionsChecks().validateScope(construct.node.root);
  return violations.flatMap(({ ruleName, violatingResources }) =>
    violatingResources.map(({ constructPath }) => `${ruleName} ${constructPath}`),
  );
}
