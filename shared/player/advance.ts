import { OUT_OF_ORDER } from '../core/conversation/sequence.ts';
import { move } from '../core/lifecycle/commands.ts';
import { ticketFor } from '../core/lifecycle/tickets.ts';
import { joinWhenDue, scheduleArrival } from '../core/lifecycle/timers.ts';
import type { Choice, Trigger } from '../core/lifecycle/triage.ts';
import { triage } from '../core/lifecycle/triage.ts';
import { notBeforeOf, underSqsId } from '../core/message/arrival.ts';
import { dieOfIdConflict } from '../core/message/identity.ts';
import { CRASH } from '../core/retry/abort.ts';
import { pauseMessage } from '../core/retry/circuit.ts';
import { die, discardAsEnded } from '../core/retry/endings.ts';
import { retryHook } from '../core/retry/hooks.ts';
import { flush, sendTicket, sendTicketToGroup } from '../engine/effects.ts';
import { attempt, probe } from './attempt.ts';
import { storeFailure } from './failure.ts';
import { runBeforeMove, runExceptionClass } from './hooks.ts';
import type { LaneContext } from './message-run.ts';
import { MessageRun } from './message-run.ts';
import type { Progress } from './progress.ts';
import { afterRelease, RECHECK_MS } from './progress.ts';

/** Reads a message's items, does what `triage` chooses, and sends the effects that it caused. */
export async function advance(lane: LaneContext, trigger: Trigger): Promise<Progress> {
  const { unit, batch } = lane;
  const run = new MessageRun(lane, trigger);
  let progress: Progress = 'again';
  try {
    while (progress === 'again') {
      await unit.loadState(run.trigger);
      await flush(unit, unit.keysOf(run.trigger), trigger);
      if (!batch.queueOn) return { afterMs: RECHECK_MS };

      run.begin();
      const choice = triage(run.startedIn, run.trigger, batch.triageContext);
      progress = await carryOut(run.holdsClaim && choice !== 'discard' ? 'play' : choice, run);
    }
    run.releasePermit();
    if (progress === 'done') await flush(unit);
    return progress;
  } finally {
    run.releasePermit();
    if (progress !== 'done') await run.giveBackClaim();
  }
}

async function carryOut(choice: Choice, run: MessageRun): Promise<Progress> {
  const { record, lane } = run;
  const { arrival, ticket } = run.trigger;
  const hook = record?.pendingHook;
  switch (choice) {
    case 'nothing':
      if (arrival) lane.batch.ports.monitor.log('info', 'A duplicate is dropped', { messageId: arrival.id });
      return 'done';
    case 'come-back':
      return { afterMs: RECHECK_MS };
    case 'wait-for-release':
      return afterRelease(run.startedIn.conversation);
    case 'play':
      run.isProbe = false;
      await run.takePermit();
      if (hook)
        return hook.type === 'beforeMove' ? runBeforeMove(run, record, hook) : runExceptionClass(run, record, hook);
      return run.race ? lane.batch.races.rerun(run.race, () => attempt(run)) : attempt(run);
    case 'probe':
      await run.takePermit();
      return probe(run);
    case 'pause':
      return run.apply(pauseMessage);
    case 'claim':
    case 'claim-alone':
      if (choice === 'claim-alone' && !run.isAlone) await run.becomeAlone();
      await run.takePermit();
      return run.claim(choice === 'claim-alone');
    case 'count-crash':
      return hook
        ? run.conclude((current, context) => retryHook(current, hook, CRASH.reason, context))
        : storeFailure(run, CRASH);
    case 'park':
      return run.apply((current) => current);
    case 'schedule':
      return run.store(
        (_, context) => arrival && scheduleArrival(arrival, notBeforeOf(arrival, context.now) ?? context.now, context),
      );
    case 'send-to-group':
      if (ticket) await sendTicketToGroup(lane.batch.engine, ticket);
      return 'done';
    case 'join':
      return run.apply(joinWhenDue);
    case 'discard':
      return run.apply(discardAsEnded);
    case 'id-conflict':
      return run.apply((current, context) => dieOfIdConflict(current, arrival?.takenId ?? '', context));
    case 'out-of-order':
      return run.apply((current, context) => die(current, choice, { error: OUT_OF_ORDER }, context));
    case 'replay':
      return run.apply((current, context) => {
        const message = { ...current.message, resentAs: arrival?.origin.sqsMessageId };
        return move({ ...current, message }, 'input', arrival?.origin.sender ?? '', context);
      });
    case 'resend-ticket':
      if (record && ticket) await sendTicket(lane.batch.engine, ticketFor(record, ticket.ticketId));
      return 'done';
    case 'use-sqs-id': {
      const renamed = arrival && { ...underSqsId(arrival), takenId: run.startedIn.message?.id };
      if (renamed) run.trigger = { ...run.trigger, id: renamed.id, arrival: renamed };
      return 'again';
    }
  }
}
