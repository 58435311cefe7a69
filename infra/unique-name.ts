import { Stack, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** Fails the synth if an application with the same name is sure to be deployed to the same account and region. */
export function checkUniqueName(application: IConstruct, hasSameName: (other: IConstruct) => boolean): void {
  application.node.addValidation({
    validate: () =>
      application.node.root.node
        .findAll()
        .filter((other) => other !== application && hasSameName(other) && shareEnvironment(application, other))
        .map(
          (other) =>
            `${other.node.path} has the same applicationName, in the same account and region. ` +
            'Put the stage in the name, as in Orders-staging, or give each stage its own account.',
        ),
  });
}

/** Two stacks with no `env` may each be deployed with other credentials. */
function shareEnvironment(one: IConstruct, other: IConstruct): boolean {
  const [here, there] = [outermost(Stack.of(one)), outermost(Stack.of(other))];
  const isKnown = !Token.isUnresolved(here.account) && !Token.isUnresolved(here.region);
  return here === there || (isKnown && here.environment === there.environment);
}

const outermost = (stack: Stack): Stack => (stack.nestedStackParent ? outermost(stack.nestedStackParent) : stack);
