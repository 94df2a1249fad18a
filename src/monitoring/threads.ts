import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { type ReportedEvent, setListener } from './events.ts';

const CHANNEL = 'mantlet-monitoring';

/** Sends this worker thread's events to the monitor in the main thread. */
export function joinMonitoring(): void {
  const channel = new BroadcastChannel(CHANNEL);
  // Each worker also gets the others' events, which would pile up unread.
  channel.onmessage = () => {};
  channel.unref();
  setListener((event) => channel.postMessage(event));
}

export function listenToWorkers(listener: (event: ReportedEvent) => void) {
  const channel = new BroadcastChannel(CHANNEL);
  channel.onmessage = (message) => listener((message as { data: ReportedEvent }).data);
  channel.unref();
  const next = () => receiveMessageOnPort(channel as unknown as MessagePort);
  return {
    /** Takes the events that have been sent but not yet delivered. */
    catchUp(): void {
      for (let received = next(); received; received = next()) listener(received.message);
    },
    close: (): void => channel.close(),
  };
}
