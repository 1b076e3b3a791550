#!/bin/bash
gzip --keep readings.trig
