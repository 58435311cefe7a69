import { SettingsError } from '../core/model/errors.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import type { StoredDeployment } from './deployment.ts';
import { type Deployment, decodeDeployment, PARAMETER_PATH, parameterName } from './deployment.ts';
import { codeOf } from './failures.ts';

/** No application of that name is deployed in this account and region. */
export class UnknownApplicationError extends Error {
  override name = 'UnknownApplicationError';
}

export async function findDeployment(application: string, config: AwsConfig = {}): Promise<Deployment> {
  const { sdk, client } = await connect(config);
  try {
    const { Parameter } = await client.send(new sdk.GetParameterCommand({ Name: parameterName(application) }));
    return deploymentIn(Parameter ?? {});
  } catch (error) {
    if (codeOf(error) !== 'ParameterNotFound') throw error;
    throw new UnknownApplicationError(
      `There is no application named ${application} in ${await client.config.region()}. Check the name, the region and the account.`,
    );
  } finally {
    client.destroy();
  }
}

/** Every application in the account and region, by name. */
export async function listDeployments(config: AwsConfig = {}): Promise<Deployment[]> {
  const { sdk, client } = await connect(config);
  const deployments: Deployment[] = [];
  try {
    for await (const page of sdk.paginateGetParametersByPath({ client }, { Path: PARAMETER_PATH })) {
      deployments.push(...(page.Parameters ?? []).map(deploymentIn));
    }
  } finally {
    client.destroy();
  }
  return deployments.sort((a, b) => a.settings.application.localeCompare(b.settings.application));
}

async function connect(config: AwsConfig) {
  const sdk = await import('./sdk/ssm.ts');
  return { sdk, client: new sdk.SSMClient(clientConfig(config)) };
}

function deploymentIn({ Name, Value = '' }: { Name?: string | undefined; Value?: string | undefined }): Deployment {
  let deployment: StoredDeployment | null;
  try {
    deployment = JSON.parse(Value);
  } catch {
    deployment = null;
  }
  if (deployment?.formatVersion === 1) return decodeDeployment(deployment);
  throw new SettingsError(
    `The parameter ${Name} is not in a format that this version of sqs-antidote reads. Use the version that deployed it.`,
  );
}
