sources += files(
  'channel.c',
  'region_channel.c',
  'rendezvous.c',
  'schedule.c',
)
