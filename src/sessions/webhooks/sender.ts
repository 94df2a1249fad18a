import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WebhookEventType } from '../../config/index.ts';
import { errorForLog, report } from '../../monitoring/index.ts';
import type { Store } from '../../store/index.ts';
import { plural, withTimeout } from '../../util/index.ts';
import type { SessionService } from '../session-service.ts';
import { type Delivery, WEBHOOK_LIFETIME_MS, WebhookOutbox } from './outbox.ts';
import { webhookPayload } from './payload.ts';
import { ATTEMPT_TIMEOUT_MS, type DeliveryFailure, postWebhook, type WebhookTarget } from './target.ts';

const POLL_INTERVAL_MS = 250;
const MAX_IN_FLIGHT = 8;
const LEASE_MS = 2 * ATTEMPT_TIMEOUT_MS;
const HOUR_MS = 3_600_000;
const MAX_BACKOFF_MS = 600_000;
/** At a shutdown, an attempt gets this long to end, so that it need not be made again. */
const STOP_GRACE_MS = 1000;

/** About 1, 3, 9, 27 seconds and so on. The jitter spreads the retries that follow an outage. */
function retryDelay({ attempts }: Delivery, { retryAfterMs = 0 }: DeliveryFailure): number {
  const backoff = Math.min(1000 * 3 ** (attempts - 1), MAX_BACKOFF_MS) * (1 + Math.random() / 5);
  return Math.round(Math.max(backoff, Math.min(retryAfterMs, HOUR_MS)));
}

/** Delivers the outbox's webhooks. Every server on a store may run one. */
export class WebhookSender {
  private readonly inFlight = new Set<Promise<unknown>>();
  private readonly abort = new AbortController();
  private loop: Promise<void> | undefined;
  private isStopping = false;
  /** Each outage is logged once. */
  private readonly isFailing = { receiver: false, store: false };

  private constructor(
    private readonly service: SessionService,
    private readonly outbox: WebhookOutbox,
    private readonly target: WebhookTarget,
  ) {
    setMaxListeners(0, this.abort.signal);
  }

  /** Call it before the server listens, so that its first held call is not missed. */
  static async open(
    service: SessionService,
    store: Store,
    target: WebhookTarget,
    types: readonly WebhookEventType[],
  ): Promise<WebhookSender> {
    const outbox = new WebhookOutbox(store, service, types);
    await outbox.open();
    return new WebhookSender(service, outbox, target);
  }

  start(consoleUrl: string): void {
    this.loop = this.run(consoleUrl);
  }

  /** What is not delivered stays in the store, for the next server. */
  async stop(): Promise<void> {
    this.isStopping = true;
    const finish = async () => {
      await this.loop;
      await Promise.all(this.inFlight);
    };
    await withTimeout(STOP_GRACE_MS, finish).catch(() => this.abort.abort());
    await withTimeout(STOP_GRACE_MS, finish).catch(() => {});
  }

  private async run(consoleUrl: string): Promise<void> {
    for (let cleanedAt = 0; !this.isStopping; ) {
      let hasMore = false;
      try {
        hasMore = await this.outbox.collect();
        await this.startDue(consoleUrl);
        if (Date.now() - cleanedAt > HOUR_MS) {
          await this.outbox.deleteOld();
          cleanedAt = Date.now();
        }
        this.isFailing.store = false;
      } catch (error) {
        this.noteStoreError(error);
      }
      // An attempt that ends makes room for the next.
      await Promise.race([sleep(hasMore ? 0 : POLL_INTERVAL_MS), ...this.inFlight]);
    }
  }

  private async startDue(consoleUrl: string): Promise<void> {
    for (const delivery of await this.outbox.claim(MAX_IN_FLIGHT - this.inFlight.size, LEASE_MS)) {
      const attempt = this.attempt(delivery, consoleUrl)
        .catch((error) => this.noteStoreError(error))
        .finally(() => this.inFlight.delete(attempt));
      this.inFlight.add(attempt);
    }
  }

  private async attempt(delivery: Delivery, consoleUrl: string): Promise<void> {
    const { outbox, service, target, abort } = this;
    const body = await webhookPayload(service, delivery.event, consoleUrl);
    if (body === undefined) return outbox.reschedule(delivery, null);
    const failure = await postWebhook(target, { id: delivery.id, body }, abort.signal);
    if (failure && abort.signal.aborted) return outbox.reschedule(delivery, Date.now());
    const retryAt = failure && Date.now() + retryDelay(delivery, failure);
    const isRetried = retryAt !== undefined && retryAt < delivery.createdAt + WEBHOOK_LIFETIME_MS;
    report({ type: 'webhook', outcome: !failure ? 'delivered' : isRetried ? 'retried' : 'failed' });
    if (failure && !isRetried)
      service.log(
        `Gave up on webhook ${delivery.id} after ${plural(delivery.attempts, 'attempt')} (${failure.cause}).`,
        'error',
      );
    else if (failure && !this.isFailing.receiver)
      service.log(
        `A webhook was not delivered (${failure.cause}), and will be tried again for a day. Check its receiver, and MANTLET_WEBHOOK_URL.`,
      );
    else if (!failure && this.isFailing.receiver) service.log('Webhooks are being delivered again.', 'info');
    this.isFailing.receiver = failure !== undefined;
    await outbox.reschedule(delivery, isRetried ? retryAt : null);
  }

  private noteStoreError(error: unknown): void {
    if (!this.isFailing.store && !this.isStopping)
      this.service.log(`Webhooks wait until the store works again: ${errorForLog(error)}`);
    this.isFailing.store = true;
  }
}
