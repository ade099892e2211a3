"""What an operator starts on a running gateway: find, erase, hold, retention, restore, backfill and drain."""
