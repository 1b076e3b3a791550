#!/bin/bash
cp readings.trig events.trig
