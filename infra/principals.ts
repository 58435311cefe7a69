import {
  type AddToPrincipalPolicyResult,
  CompositePrincipal,
  type IPrincipal,
  type PolicyStatement,
} from 'aws-cdk-lib/aws-iam';
import { DependencyGroup } from 'constructs';

/** Several roles that receive the same grants. A plain `CompositePrincipal` works only in a resource's policy. */
export class JointPrincipal extends CompositePrincipal {
  override readonly principalAccount: string | undefined;

  constructor(...members: IPrincipal[]) {
    super(...members);
    this.principalAccount = members[0]?.principalAccount;
  }

  override addToPrincipalPolicy(statement: PolicyStatement): AddToPrincipalPolicyResult {
    const results = this.principals.map((member) => member.addToPrincipalPolicy(statement));
    return {
      statementAdded: results.every((result) => result.statementAdded),
      policyDependable: new DependencyGroup(...results.flatMap((result) => result.policyDependable ?? [])),
    };
  }
}
