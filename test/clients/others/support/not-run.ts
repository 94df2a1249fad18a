export function teardown(): void {
  console.log('Cursor was not run: it needs an account, and its model cannot be replaced by a scripted one.');
}
