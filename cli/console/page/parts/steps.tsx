import type { OnceStep } from '../../../../shared/operator/index.ts';
import { Card, Code } from './basics.tsx';

export const Steps = ({ steps }: { steps: readonly OnceStep[] }) => (
  <Card title="Steps">
    {steps.map(({ name, done, result }) => (
      <div key={name}>
        <p class="thrown">
          <b>{name}</b> <span class={`badge ${done ? 'good' : 'warn'}`}>{done ? 'Done' : 'Started'}</span>{' '}
          <span class="muted">
            {done ? 'It does not run again.' : 'It has not finished, may have had its effect, and runs again.'}
          </span>
        </p>
        {result !== undefined && <Code>{result}</Code>}
      </div>
    ))}
  </Card>
);
