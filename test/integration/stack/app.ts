// What the integration tests deploy.
import { App } from 'aws-cdk-lib';
import { ExamplesStack } from '../../../examples/stack.ts';
import { AuditedStack } from '../permissions/stack.ts';
import { DeskStack } from './desk.ts';
import { IncidentStack } from './incident.ts';
import { ProbesStack } from './probes.ts';
import { SalesStack } from './sales.ts';

const app = new App();
new ExamplesStack(app, 'SqsAntidoteExamples');
new ProbesStack(app, 'SqsAntidoteProbes');
new IncidentStack(app, 'SqsAntidoteIncident');
new AuditedStack(app, 'SqsAntidoteAudited');
new DeskStack(app, 'SqsAntidoteDesk');
new SalesStack(app, 'SqsAntidoteSales');
