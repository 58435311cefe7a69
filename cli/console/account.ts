import { type AwsConfig, createOperator, listApplications, type Operator } from '../../shared/operator/index.ts';

/** All that the console can reach: the applications of one account and region. */
export interface Account {
  /** Shown on every view, so that nobody mistakes production for a test. */
  readonly label: string;
  applications(): Promise<string[]>;
  operatorOf(application: string): Operator;
}

/** History and events record `by` for each command. */
export function awsAccount(aws: AwsConfig, by: string): Account {
  const { AWS_PROFILE, AWS_REGION, AWS_ENDPOINT_URL } = process.env;
  const { profile = aws.credentials ? undefined : AWS_PROFILE, region = AWS_REGION, endpoint = AWS_ENDPOINT_URL } = aws;
  // Operators are cached, because each has connections and credentials that are slow to set up.
  const operators = new Map<string, Operator>();
  return {
    label: [profile, region, endpoint].filter(Boolean).join(' · ') || 'Default AWS profile',
    applications: () => listApplications(aws),
    operatorOf(application) {
      const operator = operators.get(application) ?? createOperator({ ...aws, application, by });
      operators.set(application, operator);
      return operator;
    },
  };
}
