sources += files(
  'channel.c',
  'rendezvous.c',
  'schedule.c',
)
